#include "nodes/game.hpp"

#include <algorithm>
#include <cstdlib>

#include "base/errors.hpp"
#include "game/position/notation.hpp"

namespace sprouts {
namespace {

constexpr size_t kMaxChildBytes = size_t{16} << 20;
constexpr size_t kForestBytes = size_t{16} << 20;
constexpr PlayMemory kPlayMemory{size_t{8} << 20, kMaxChildBytes};

Variant variant_named(std::string_view name) {
    constexpr std::array<std::string_view, 4> kNames{"sprouts", "brussels", "arrows", "choice"};
    const auto* found = std::ranges::find(kNames, name);
    if (found == kNames.end()) throw std::invalid_argument("there is no game called " + std::string(name));
    return static_cast<Variant>(found - kNames.begin());
}

}  // namespace

const std::vector<std::string>& ExactMoves::of(std::string_view keys) {
    children_.clear();
    bytes_ = 0;
    generator_.generate(keys, *this);
    std::ranges::sort(children_);
    children_.erase(std::unique(children_.begin(), children_.end()), children_.end());
    return children_;
}

bool ExactMoves::take(const Position& child, unsigned /*offset*/) {
    on_move_();
    bytes_ += sizeof(std::string) + children_.emplace_back(canonizer_->exact_keys(child)).size();
    if (bytes_ > kMaxChildBytes) {
        throw LimitError("the position has too many moves to list (over " + std::to_string(children_.size()) + ")");
    }
    return true;
}

Game::Game(std::string_view name, bool misere) : variant_(variant_named(name)), misere_(misere), board_({variant_}) {
    if (misere_) forest_ = std::make_unique<Forest>(kForestBytes);
    play_ = make_play(key_rules());
}

std::unique_ptr<Play> Game::make_play(Rules rules) {
    return misere_ ? misere_play(rules, *forest_, kPlayMemory) : normal_play(rules, kPlayMemory);
}

RealPosition Game::read(std::string_view text, int surface) {
    if (std::abs(int64_t{surface}) > kMaxGenus)
        throw NotationError("the genus is over the limit of " + std::to_string(kMaxGenus));
    const std::scoped_lock lock(mutex_);
    const bool drawable = parse(text, surface, variant_, *board_.position);
    board_.reducer.reduce(*board_.position);
    RealPosition position = real(board_.canonizer->exact_keys(*board_.position));
    position.drawable = drawable;
    return position;
}

std::string Game::keys_of(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    parse(text, 0, variant_, *board_.position);
    board_.reducer.reduce(*board_.position);
    return board_.canonizer->exact_keys(*board_.position);
}

RealPosition Game::start(int spots, int surface, int crossbars) {
    if (spots < 0 || spots > kMaxSpots)
        throw NotationError("a start has from 0 to " + std::to_string(kMaxSpots) + " spots");
    if (spots == 0) return read("!", 0);
    if (variant_ != Variant::brussels) return read("0*" + std::to_string(spots), surface);
    if (crossbars < 1) throw NotationError("a star has at least one crossbar");
    if (int64_t{2} * crossbars * spots > kMaxLives)
        throw NotationError("the start is over the limit of " + std::to_string(kMaxLives) + " lives");
    std::string text;
    for (int i = 0; i < spots; ++i) text += std::string(2 * static_cast<size_t>(crossbars), '2') + '.';
    text.pop_back();
    return read(text, surface);
}

std::vector<RealPosition> Game::moves(const RealPosition& position, const OnMove& on_move) {
    // `on_move` may wait for Python's lock, so ours is not held while it runs.
    ExactMoves moves({variant_}, on_move);
    std::vector<RealPosition> children;
    for (const std::string& keys : moves.of(position.keys)) {
        on_move();
        const std::scoped_lock lock(mutex_);
        children.push_back(real(keys));
    }
    return children;
}

template <class Step>
auto Game::with_trees(Step step) {
    const std::scoped_lock lock(mutex_);
    if (misere_ && forest_->bytes_used() > kForestBytes / 2) {
        forest_->clear();
        play_ = make_play(key_rules());
        search_play_.reset();
    }
    try {
        return step();
    } catch (const ForestFull&) {
        throw LimitError("the game trees of the position's small lands are too large");
    }
}

Sum Game::sum_of(const RealPosition& position) {
    if (variant_ == Variant::choice) return {{Node(position.lives, position.keys)}, 0};
    return with_trees([&] { return play_->sum_of(position.keys); });
}

std::pair<Node, unsigned> Game::inner(const Node& node) {
    if (variant_ != Variant::sprouts) return {node, 0};
    return with_trees([&] {
        if (!search_play_) search_play_ = make_play(search_rules());
        return search_play_->inner_node(node);
    });
}

std::string Game::spell(const Node& node) {
    const std::scoped_lock lock(mutex_);
    std::string lands;
    for (const std::string& group : play_->groups_of(node)) lands += group;
    return sprouts::spell(lands, *board_.position);
}

std::vector<std::string> Game::spell_groups(const Node& node) {
    const std::scoped_lock lock(mutex_);
    std::vector<std::string> groups = play_->groups_of(node);
    for (std::string& group : groups) {
        if (!group.empty()) group = sprouts::spell(group, *board_.position);
    }
    return groups;
}

std::optional<Node> Game::node_of_groups(const std::vector<RealPosition>& groups) {
    if (groups.empty()) return std::nullopt;
    std::vector<std::string> rows(groups.size());
    std::ranges::transform(groups, rows.begin(), &RealPosition::keys);
    return with_trees([&] { return play_->node_of(rows); });
}

RealPosition Game::real(std::string keys) {
    const int lives = decode(keys, *board_.position);
    std::string text = sprouts::spell(keys, *board_.position);
    return {std::move(keys), std::move(text), lives, true};
}

}  // namespace sprouts
