// A list of plain items that is written through a pointer, for loops in which a check for each item costs too much.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace sprouts {

template <class T>
class Buffer {
public:
    // Where up to `count` more items can be written. They join the list at `end_at`.
    T* room(size_t count) {
        if (size_ + count > items_.size()) [[unlikely]]
            items_.resize(2 * (size_ + count));
        return items_.data() + size_;
    }
    void end_at(const T* end) { size_ = static_cast<size_t>(end - items_.data()); }

    void push_back(T item) {
        *room(1) = item;
        ++size_;
    }
    void append(std::span<const T> items) { end_at(std::ranges::copy(items, room(items.size())).out); }
    void clear() { size_ = 0; }

    [[nodiscard]] size_t size() const { return size_; }
    [[nodiscard]] const T* begin() const { return items_.data(); }
    [[nodiscard]] const T* end() const { return items_.data() + size_; }

private:
    std::vector<T> items_;
    size_t size_ = 0;
};

}  // namespace sprouts
