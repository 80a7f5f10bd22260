// Reads lands, one a line, and writes the rules that fit them most often. mine_rules.py builds and runs it.
//
// Each round rewrites the lands with the rules so far, and finds rules for the commonest fragments of what is left.
#include <ctime>
#include <iostream>
#include <map>
#include <unordered_map>

#include "catalogue.hpp"
#include "game/position/notation.hpp"

namespace sprouts::miner {
namespace {

using Counts = std::unordered_map<std::string, int>;

constexpr int kRounds = 3;

struct Settings {
    bool misere;
    int least_uses;
    int cheap_lives;  // each further life doubles the uses that a rule needs, since its proof costs more
    Cutter::Limits limits;

    [[nodiscard]] int needed(int lives) const { return least_uses << std::max(lives - cheap_lives, 0); }
};

// Applies the search's rules and the given ones.
class Trial {
public:
    Trial(bool misere, std::string rules)
        : text_(std::move(rules)), book_(search_rules(misere), text_), rewriter_(book_) {}

    bool fits(std::string_view land) {
        decode(land, *position_);
        return rewriter_.fits(*position_);
    }

    Counts rewritten(const Counts& lands) {
        Counts result;
        for (const auto& [key, count] : lands) {
            rewriter_.on_use = [&](const RuleBook::Rule& rule) { uses[rule.left] += count; };
            if (!fits(key)) {
                result[key] += count;
                continue;
            }
            for (const Land& land : canonizer_->split(*position_)) result[std::string(land.key)] += count;
        }
        rewriter_.on_use = nullptr;
        return result;
    }

    std::unordered_map<std::string_view, int> uses;  // by the rule's left side

private:
    std::string text_;
    RuleBook book_;
    Rewriter rewriter_;
    std::unique_ptr<Position> position_ = std::make_unique<Position>();
    std::unique_ptr<Canonizer> canonizer_ = std::make_unique<Canonizer>();
};

struct Found {
    int lives;
    std::string line;
};

std::string text_of(const std::vector<Found>& rules) {
    std::string text;
    for (const Found& rule : rules) text += rule.line;
    return text;
}

Counts read_lands() {
    Counts lands;
    Board board({});
    for (std::string line; std::getline(std::cin, line);) {
        parse(line, 0, Variant::sprouts, *board.position);
        board.reducer.reduce(*board.position);
        for (const Land& land : board.canonizer->split(*board.position)) ++lands[std::string(land.key)];
    }
    return lands;
}

// By size. A first count, by hash, spares the keys of the rare ones.
std::map<Size, std::vector<std::string>> common_fragments(const Counts& lands, const Settings& settings) {
    Cutter cutter(settings.limits);
    std::vector<int> by_hash(1 << 24);
    for (const auto& [key, count] : lands) {
        for (const Cutter::Cut& cut : cutter.cuts_of(key)) by_hash[cut.hash % by_hash.size()] += count;
    }
    Board board({});
    std::map<std::string, int> by_key;
    for (const auto& [key, count] : lands) {
        for (const Cutter::Cut& cut : cutter.cuts_of(key)) {
            if (by_hash[cut.hash % by_hash.size()] < settings.needed(cut.lives)) continue;
            by_key[std::string(board.canonizer->split(cutter.fragment(cut)).front().key)] += count;
        }
    }
    std::map<Size, std::vector<std::string>> fragments;
    for (const auto& [key, count] : by_key) {
        decode(key, *board.position);
        const Size size = size_of(*board.position);
        if (count >= settings.needed(size.lives)) fragments[{size.lives, size.regions}].push_back(key);
    }
    return fragments;
}

// A fragment gets no rule if a smaller rule fits within it.
void add_rules(const Counts& lands, const Settings& settings, Catalogue& catalogue, std::vector<Found>& rules) {
    for (auto& [size, keys] : common_fragments(lands, settings)) {
        Trial trial(settings.misere, text_of(rules));
        std::erase_if(keys, [&](const std::string& key) { return trial.fits(key); });
        for (const std::string& key : keys) catalogue.enter(key);
        for (const std::string& key : keys) {
            if (const auto line = catalogue.rule_for(key)) rules.push_back({size.lives, *line});
        }
    }
}

void drop_rare_rules(const Counts& lands, const Settings& settings, std::vector<Found>& rules) {
    Trial trial(settings.misere, text_of(rules));
    trial.rewritten(lands);
    std::erase_if(rules, [&](const Found& rule) {
        return trial.uses[std::string_view(rule.line).substr(0, rule.line.find(' '))] < settings.needed(rule.lives);
    });
}

void mine(const Settings& settings) {
    const Counts sample = Trial(settings.misere, {}).rewritten(read_lands());
    std::cerr << sample.size() << " distinct lands\n";
    Catalogue catalogue(settings.misere);
    std::vector<Found> rules;
    Counts lands = sample;
    for (int round = 1; round <= kRounds; ++round) {
        add_rules(lands, settings, catalogue, rules);
        if (round == kRounds) drop_rare_rules(sample, settings, rules);
        lands = Trial(settings.misere, text_of(rules)).rewritten(sample);
        std::cerr << "round " << round << ": " << catalogue.fragments() << " fragments played out, "
                  << catalogue.classes() << " classes; " << rules.size() << " rules leave " << lands.size()
                  << " lands; " << std::clock() / CLOCKS_PER_SEC << " s\n";
    }
    std::ranges::stable_sort(rules, {}, &Found::lives);
    std::cout << text_of(rules);
}

}  // namespace
}  // namespace sprouts::miner

// The arguments are the play, the least uses, the cheap lives, and the most lives for one port, two ports and so on.
int main(int count, char** arguments) {
    using namespace sprouts::miner;
    Settings settings{std::string_view(arguments[1]) == "misere", std::stoi(arguments[2]), std::stoi(arguments[3]), {}};
    for (int ports = 1; ports <= kMaxPorts && 3 + ports < count; ++ports) {
        settings.limits[ports] = std::min(std::stoi(arguments[3 + ports]), sprouts::RuleBook::kMaxLives);
    }
    mine(settings);
}
