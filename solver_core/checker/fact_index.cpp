#include "checker/fact_index.hpp"

#include <algorithm>
#include <cstdlib>

#include "checker/position/notation.hpp"

namespace checker {

void FactIndex::read(const Statement& statement, Sum& sum) {
    if (!rules_.misere && !statement.trees.empty()) throw Refusal("trees are for misère play");
    sum.clear();
    for (const std::string& text : statement.trees) {
        parse(text, rules_.game, sum.storage);
        Tree tree = 0;
        for (Land& land : sum.storage.all()) {
            if (!is_small(land)) throw Refusal("a land is too large to be a tree");
            tree = trees_.add(tree, trees_.of(land));
        }
        sum.trees.push_back(tree);
    }
    parse(statement.position, rules_.game, sum.storage);
    take_stored_lands(sum);
    gather_trees(sum);
}

void FactIndex::read_rewritten(const std::string& position, Sum& sum) {
    sum.clear();
    parse(position, rules_.game, sum.storage);
    sum.heap = rewriter_.apply(sum.storage);
    take_stored_lands(sum);
    gather_trees(sum);
}

// Leaves out the heap.
Statement FactIndex::write(const Sum& sum) const {
    Statement statement;
    for (const Sum::Part& part : sum.lands) statement.position += '+' + checker::spell(*part.land);
    statement.position = sum.lands.empty() ? "!" : statement.position.substr(1);
    for (const Tree tree : sum.trees) {
        std::string text;
        trees_.spell(tree, text);
        statement.trees.push_back(text.substr(1));
    }
    return statement;
}

std::string FactIndex::spell(const Sum& sum) const {
    std::string text;
    for (const Sum::Part& part : sum.lands) text += '+' + checker::spell(*part.land);
    for (const Tree tree : sum.trees) trees_.spell(tree, text);
    if (sum.heap == 1) text += rules_.game == Game::brussels ? "+22" : "+1";
    text.erase(0, 1);
    // Digits alone could be read as numbers of starting spots.
    if (text.find_first_not_of("0123456789+") == std::string::npos) text += '!';
    if (sum.heap > 1) text += " beside a heap of " + std::to_string(sum.heap);
    return text;
}

Measure FactIndex::measure(const Sum& sum) const {
    Measure measure;
    for (const Sum::Part& part : sum.lands) {
        measure.lands += part.land != nullptr ? measure_of(*part.land, rules_.game) : facts_->measures[part.number];
    }
    for (const Tree tree : sum.trees) measure.trees += trees_.depth(tree);
    return measure;
}

void FactIndex::add(Sum& sum, unsigned value, int fact) {
    for (Sum::Part& part : sum.lands) {
        part.number = facts_->lands.find(*part.land, matcher_);
        if (part.number != kNone) continue;
        part.number = facts_->lands.add(*part.land);
        facts_->measures.push_back(measure_of(*part.land, rules_.game));
        if (!rules_.misere) facts_->entries.push_back({value, fact});
    }
    if (!rules_.misere) return;
    const uint64_t hash = make_key(sum);
    if (find_key(hash) != kNone) return;
    for (const uint32_t number : key_) facts_->keys.push(number);
    facts_->key_table.add(hash, facts_->keys.end_row());
    facts_->entries.push_back({value ^ sum.heap, fact});
}

void FactIndex::refresh(Sum& sum) {
    for (Sum::Part& part : sum.lands) {
        if (part.number == kNone) part.number = facts_->lands.find(*part.land, matcher_);
    }
}

std::optional<unsigned> FactIndex::value(const Sum& sum) {
    cited_.clear();
    if (std::ranges::any_of(sum.lands, [](Sum::Part part) { return part.number == kNone; })) return std::nullopt;
    if (!rules_.misere) {
        unsigned nimber = sum.heap;
        for (const Sum::Part& part : sum.lands) {
            nimber ^= facts_->entries[part.number].value;
            cited_.push_back(facts_->entries[part.number].fact);
        }
        return nimber;
    }
    if (!is_subject(sum)) return trees_.value(sum.trees.empty() ? 0 : sum.trees[0]) ^ sum.heap;
    const int key = find_key(make_key(sum));
    if (key == kNone) return std::nullopt;
    cited_.push_back(facts_->entries[key].fact);
    return facts_->entries[key].value ^ sum.heap;
}

bool FactIndex::play(const Sum& sum, Move move, Sum& result) {
    if (sum.size() == 0) return false;
    const size_t part = move % sum.size();
    const Move inner = move / sum.size();
    result.copy_without(sum, part);
    if (part < sum.lands.size()) {
        if (!play_land(*sum.lands[part].land, inner, result)) return false;
    } else {
        trees_.on_step();
        Tree& tree = result.trees[part - sum.lands.size()];
        if (inner >= trees_.options(tree).size()) return false;
        tree = trees_.options(tree)[inner];
    }
    gather_trees(result);
    return true;
}

bool FactIndex::play_land(const Land& land, Move move, Sum& result) {
    trees_.on_step();
    if (!mover_.play(land, move, result.storage)) return false;
    result.heap ^= rewriter_.apply(result.storage);
    take_stored_lands(result);
    return true;
}

size_t FactIndex::bytes() const {
    return trees_.bytes() + facts_->lands.bytes() + facts_->measures.capacity() * sizeof(int) + facts_->keys.bytes() +
           facts_->key_table.bytes() + facts_->entries.size() * sizeof(Entry);
}

bool FactIndex::is_small(const Land& land) const {
    int size = land.lives;
    for (const Region& region : land.regions) size += 2 * std::abs(region.surface);
    return size <= rules_.tree_size;
}

void FactIndex::take_stored_lands(Sum& sum) {
    for (Land& land : sum.storage.all()) {
        if (rules_.misere && is_small(land)) {
            sum.trees.push_back(trees_.of(land));
        } else {
            matcher_.paint(land);
            sum.lands.push_back({&land, facts_->lands.find(land, matcher_)});
        }
    }
}

// Takes each *1 out of the trees, and adds the shallow ones together.
void FactIndex::gather_trees(Sum& sum) {
    Numbers& trees = sum.trees;
    while (!trees.empty()) {
        for (Tree& tree : trees) {
            sum.heap ^= tree & 1;
            tree &= ~1U;
        }
        std::erase(trees, 0U);
        trees_.sort(trees);
        if (trees.size() < 2 || trees_.depth(trees[0]) + trees_.depth(trees[1]) > rules_.sum_depth) return;
        if (on_add_) on_add_(trees[0], trees[1]);
        trees[1] = trees_.add(trees[0], trees[1]);
        trees.erase(trees.begin());
    }
}

// Sets `key_` to the counts of the lands and the trees, the lands' numbers in order, and the trees. Returns its hash.
uint64_t FactIndex::make_key(const Sum& sum) {
    key_.assign({static_cast<uint32_t>(sum.lands.size()), static_cast<uint32_t>(sum.trees.size())});
    for (const Sum::Part& part : sum.lands) key_.push_back(part.number);
    std::sort(key_.begin() + 2, key_.end());
    key_.insert(key_.end(), sum.trees.begin(), sum.trees.end());
    return NumbersHash()(key_);
}

// The number of the key that equals `key_`, or kNone.
int FactIndex::find_key(uint64_t hash) const {
    return facts_->key_table.find(hash, [&](int key) {
        Rows::Reader row = facts_->keys[key];
        return std::ranges::all_of(key_, [&](uint32_t number) { return number == row.next<uint32_t>(); });
    });
}

}  // namespace checker
