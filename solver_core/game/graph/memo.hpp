// Memory for things that are worked out once and then only read, and an index to find them by.
#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/hash.hpp"
#include "base/pages.hpp"

namespace sprouts {

// What it holds never moves, and is freed all at once.
class Arena {
public:
    template <class T>
    std::span<T> copy(std::span<const T> items) {
        static_assert(std::is_trivially_destructible_v<T>);
        T* first = static_cast<T*>(take(items.size_bytes(), alignof(T)));
        std::uninitialized_copy(items.begin(), items.end(), first);
        return {first, items.size()};
    }

    template <class T>
    std::span<T> copy(const std::vector<T>& items) {
        return copy(std::span(items));
    }

    template <class T>
    T& keep(const T& item) {
        return copy(std::span(&item, 1)).front();
    }

    // Frees everything, but keeps the first block for reuse.
    void clear() {
        blocks_.resize(std::min<size_t>(blocks_.size(), 1));
        full_bytes_ = used_ = 0;
    }

    [[nodiscard]] size_t bytes() const { return full_bytes_ + used_; }

private:
    // Each block is as large as all before it, so that a large arena is mostly in huge pages.
    void* take(size_t size, size_t alignment) {
        used_ = (used_ + alignment - 1) / alignment * alignment;
        if (blocks_.empty() || used_ + size > blocks_.back()->size()) {
            full_bytes_ += std::exchange(used_, 0);
            blocks_.push_back(std::make_unique<Pages>(std::max({size, full_bytes_, kSmallPagesBytes})));
        }
        return blocks_.back()->data() + std::exchange(used_, used_ + size);
    }

    std::vector<std::unique_ptr<Pages>> blocks_;
    size_t full_bytes_ = 0;  // in the blocks before the last
    size_t used_ = 0;
};

template <class T>
std::string_view bytes_of(std::span<const T> items) {
    return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

// An open-addressed map from bytes to values in an arena. It matches whole keys.
template <class Value>
class Memo {
public:
    explicit Memo(Arena& arena) : arena_(arena) {}

    [[nodiscard]] const Value* find(std::string_view key) const {
        const Item* item = slots_[slot_of(key)];
        return item != nullptr ? &item->value : nullptr;
    }

    // The key must be new.
    const Value& add(std::string_view key, const Value& value) {
        if (2 * ++count_ > slots_.size()) {
            for (const Item* item : std::exchange(slots_, std::vector<const Item*>(2 * slots_.size()))) {
                if (item != nullptr) slots_[slot_of(item->key)] = item;
            }
        }
        const Item& item = arena_.keep(Item{bytes_of<char>(arena_.copy<char>(key)), value});
        slots_[slot_of(key)] = &item;
        return item.value;
    }

    // The arena keeps the values.
    void clear() {
        slots_.assign(kFirstSlots, nullptr);
        count_ = 0;
    }

    [[nodiscard]] size_t bytes() const { return slots_.size() * sizeof(void*); }

private:
    static constexpr size_t kFirstSlots = 128;

    struct Item {
        std::string_view key;
        Value value;
    };

    // The slot that holds the key, or else the empty slot where the key belongs.
    [[nodiscard]] size_t slot_of(std::string_view key) const {
        const size_t mask = slots_.size() - 1;
        size_t slot = hash_bytes(key) & mask;
        while (slots_[slot] != nullptr && slots_[slot]->key != key) slot = (slot + 1) & mask;
        return slot;
    }

    Arena& arena_;
    std::vector<const Item*> slots_ = std::vector<const Item*>(kFirstSlots);
    size_t count_ = 0;
};

}  // namespace sprouts
