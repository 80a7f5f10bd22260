// News: entries of one table in a form that another table of the same build can merge, with no work on their keys.
//
// Workers tell each other in this form what each lease has changed, and a stopped run saves its table in it. News is a
// row of items, each followed by its key. So two lots of news, end to end, are news.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/crew.hpp"
#include "table/table.hpp"

namespace sprouts {

// What one thread has done to entries since it last told of them. No entry may move meanwhile.
class Changes {
public:
    struct Change {
        uint64_t more_work = 0;
        uint8_t heaps = 0;  // a bit for each standing that it has set
    };

    Change& of(const Entry& entry) { return changes_[&entry]; }
    // Appends them to `news`, and forgets them.
    void tell(std::string& news);

    bool wanted = false;

private:
    std::unordered_map<const Entry*, Change> changes_;
};

// The items that took the most work, in at most this many bytes.
std::string costliest_of(std::string news, size_t most_bytes);
void append_costliest(const Table& table, size_t most_bytes, std::string& news);

// Called, from any thread, when another worker's proof needs a value that was proved in this table.
using IsNeeded = std::function<void(const Entry&)>;

// Merges news into a table that no thread is searching. Throws std::invalid_argument, and merges nothing, if it is
// damaged. Throws ConflictError if it contradicts the table.
void merge(std::span<const std::string_view> news, Table& table, Crew& crew, const IsNeeded& is_needed);

}  // namespace sprouts
