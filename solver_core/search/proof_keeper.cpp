#include "search/proof_keeper.hpp"

#include <algorithm>
#include <optional>

#include "base/hash.hpp"

namespace sprouts {
namespace {

constexpr size_t kBatch = 16;

// About what the values of these entries would add to the proof.
uint64_t cost_of_keeping(const std::vector<Entry*>& entries) {
    uint64_t cost = 0;
    for (const Entry* entry : entries) cost += entry->value_in_proof() ? 0 : 1 + entry->work.get();
    return cost;
}

}  // namespace

void ProofSteps::add(Step step) {
    ++unfinished_;
    const std::scoped_lock held(lock_);
    waiting_.push_back(std::move(step));
    any_waiting_.store(true, std::memory_order_relaxed);
}

std::optional<ProofSteps::Step> ProofSteps::take() {
    if (!any_waiting_.load(std::memory_order_relaxed)) return std::nullopt;
    const std::scoped_lock held(lock_);
    if (waiting_.empty()) return std::nullopt;
    Step step = std::move(waiting_.back());
    waiting_.pop_back();
    any_waiting_.store(!waiting_.empty(), std::memory_order_relaxed);
    return step;
}

// Looks up the parts of each child, a batch of children at a time so that their cache misses overlap. `take` returns
// false to end the expansion.
template <class Take>
class ProofKeeper::Collector final : ChildSink {
public:
    Collector(const Table& table, size_t batch, Take take) : table_(table), batch_(batch), take_(take) {
        wants_features = false;
    }

    void collect(Play& play, std::string_view key, size_t skipped) {
        if (play.expand_after(skipped, key, *this)) catch_up(0);
    }

private:
    struct Waiting {
        uint64_t hash;
        size_t key_size;
    };

    void add_part(std::string_view key, const Features& /*features*/) override {
        parts_.push_back({hash_bytes(key), key.size()});
        table_.prefetch_slot(parts_.back().hash);
        keys_ += key;
    }

    bool end_child(unsigned offset) override {
        ends_.emplace_back(parts_.size(), offset);
        return catch_up(batch_ - 1);
    }

    bool catch_up(size_t spared) override {
        if (ends_.size() <= spared) return true;
        for (const Waiting& part : parts_) table_.prefetch_entry(part.hash);
        std::string_view keys = keys_;
        for (size_t part = 0; const auto& [end, offset] : ends_) {
            child_.valued.clear();
            child_.others.clear();
            child_.value = offset;
            for (; part < end; keys.remove_prefix(parts_[part++].key_size)) {
                look_up(keys.substr(0, parts_[part].key_size), parts_[part].hash);
            }
            if (!take_(child_)) return false;
        }
        keys_.clear();
        parts_.clear();
        ends_.clear();
        return true;
    }

    void look_up(std::string_view key, uint64_t hash) {
        Entry* entry = table_.find(key, hash);
        if (entry != nullptr && fold_into(child_.value, entry->wins)) {
            child_.valued.push_back(entry);
        } else if (std::erase(child_.others, key) == 0) {
            child_.others.emplace_back(key);
        }
    }

    const Table& table_;
    size_t batch_;
    Take take_;
    std::string keys_;
    std::vector<Waiting> parts_;
    std::vector<std::pair<size_t, unsigned>> ends_;  // of each child's parts, with its offset
    Child child_;
};

void ProofKeeper::keep(Entry& entry) {
    const uint32_t wins = entry.wins;
    if (has_value(wins)) keep_value(entry);
    for (unsigned heap = 0; heap <= kMaxHeap && !has_value(wins); ++heap) {
        if ((wins & win_at(heap)) != 0) keep_win(entry.key(), &entry, heap);
    }
}

bool ProofKeeper::take_step() {
    if (steps_.are_finished()) return false;
    if (play_.stop != nullptr && play_.stop->load(std::memory_order_relaxed)) throw Interrupted{};
    const std::optional<ProofSteps::Step> step = steps_.take();
    if (!step) return false;
    if (play_.is_ready(step->key)) {
        Entry* entry = table_.find(step->key, hash_bytes(step->key));
        if (step->heap) seek_reply(step->key, entry, *step->heap);
        if (!step->heap && entry != nullptr && has_value(entry->wins)) keep_children(*entry);
    }
    steps_.finish();
    return true;
}

void ProofKeeper::keep_value(Entry& entry) {
    if (entry.worth() < least_work) return;
    if (entry.value_in_proof() || (entry.marks.fetch_or(Entry::kValueKept) & Entry::kValueKept) != 0) return;
    pack({play_.name(entry.key()), entry.wins, entry.worth()}, facts);
    if (changes_.wanted) changes_.of(entry);
    if ((entry.marks & Entry::kBorrowed) == 0) steps_.add({std::string(entry.key()), std::nullopt});
}

void ProofKeeper::keep_children(Entry& entry) {
    const unsigned value = least_open(entry.wins);
    std::vector<Child> children;
    Collector collector(table_, kBatch, [&](Child& child) {
        children.push_back(std::move(child));
        return true;
    });
    collector.collect(play_, entry.key(), 0);
    for (unsigned lower = 0; lower < value && !children.empty(); ++lower) {
        const auto cost = [&](const Child& child) {
            return child.others.empty() && child.value == lower ? cost_of_keeping(child.valued) : UINT64_MAX;
        };
        const Child& best = *std::ranges::min_element(children, {}, cost);
        if (cost(best) != UINT64_MAX) keep_values(best);
    }
    for (Child& child : children) keep_won_sum(child, value ^ child.value);
}

void ProofKeeper::keep_values(const Child& child) {
    for (Entry* part : child.valued) keep_value(*part);
}

// Keeps a won sum. All parts but the costliest need their values. The costliest needs only a win, beside the heap that
// the other values make.
void ProofKeeper::keep_won_sum(Child& child, unsigned heap) {
    if (child.others.empty() && !child.valued.empty()) {
        const auto cost = [](const Entry* part) { return std::pair{!part->value_in_proof(), part->work.get()}; };
        std::iter_swap(std::ranges::max_element(child.valued, {}, cost), child.valued.end() - 1);
        Entry* dearest = child.valued.back();
        child.valued.pop_back();
        keep_values(child);
        keep_win(dearest->key(), dearest, heap ^ least_open(dearest->wins));
        return;
    }
    keep_values(child);
    if (child.others.size() != 1) return;
    // Other workers do not send their cheap wins, so the part may have no entry. Adding one, if there is room, saves
    // finding its reply twice.
    const std::string& key = child.others.front();
    const uint64_t hash = hash_bytes(key);
    Entry* entry = table_.find(key, hash);
    keep_win(key, entry != nullptr ? entry : table_.insert(key, hash), heap);
}

void ProofKeeper::keep_win(std::string_view key, Entry* entry, unsigned heap) {
    if (entry != nullptr) {
        if (entry->win_in_proof(heap)) return;
        entry->marks |= Entry::win_kept(heap);
        const size_t reply = entry->reply;
        if (reply != 0 && keep_reply(key, heap, reply - 1, 1)) return;
    }
    steps_.add({std::string(key), heap});
}

// Keeps a win by looking for its reply. A node has a child of each value below its own. Beside a higher heap the
// winning move may be in the heap, and then the node's value is kept instead.
void ProofKeeper::seek_reply(std::string_view key, Entry* entry, unsigned heap) {
    const bool valued = entry != nullptr && has_value(entry->wins);
    const bool may_have_reply = !valued || least_open(entry->wins) > heap;
    if (!(may_have_reply && keep_reply(key, heap, 0, SIZE_MAX)) && valued) keep_value(*entry);
}

// Looks among `most` children, after those skipped, for the one of this value that adds least to the proof.
bool ProofKeeper::keep_reply(std::string_view key, unsigned heap, size_t skipped, size_t most) {
    std::optional<Child> best;
    uint64_t least = UINT64_MAX;
    Collector collector(table_, std::min(most, kBatch), [&](const Child& child) {
        if (child.others.empty() && child.value == heap && cost_of_keeping(child.valued) < least) {
            best = child;
            least = cost_of_keeping(child.valued);
        }
        return least > 0 && --most > 0;
    });
    collector.collect(play_, key, skipped);
    if (best) keep_values(*best);
    return best.has_value();
}

}  // namespace sprouts
