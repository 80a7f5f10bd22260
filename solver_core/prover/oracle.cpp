#include "prover/oracle.hpp"

#include <algorithm>
#include <numeric>

namespace prover {
namespace {

using sprouts::Solver;

// Below this, starting threads would cost more than the search.
constexpr uint64_t kFirstRound = 64;

sprouts::Folded fold(Solver& solver, const sprouts::Sum& sum) {
    std::vector<uint32_t> masks;
    masks.reserve(sum.parts.size());
    for (const sprouts::Node& part : sum.parts) masks.push_back(solver.look_up(part).wins);
    return sprouts::fold_sum(masks, sum.offset);
}

}  // namespace

void Oracle::allow(const Allowance& allowance) {
    allowance_ = allowance;
    expansions_ = 0;
    wants_guide_ = false;
}

Oracle::Question Oracle::read(const Candidate& candidate) {
    std::vector<std::string> rows;
    rows.reserve(candidate.texts.size());
    for (const std::string& text : candidate.texts) rows.push_back(game_.keys_of(text));
    const std::scoped_lock lock(mutex_);
    Question question{own_.sum_of(rows)};
    const auto has = [&](const std::string& row) {
        return std::ranges::any_of(question.parts, [&](const sprouts::Node& part) { return part.body() == row; });
    };
    question.exact = game_.misere() || std::ranges::all_of(rows, has);
    question.offset ^= candidate.heap;
    return question;
}

bool Oracle::holds(const Candidate& candidate) { return answer(read(candidate)); }

bool Oracle::answer(const Question& question) {
    const std::scoped_lock lock(mutex_);
    if (const auto known = settle(own_, question, allowance_.patience)) return *known;
    const bool lost = settle(guide(), question, kNoLimit) == true;
    take_values(question);
    return lost;
}

std::optional<bool> Oracle::test(const Candidate& candidate, uint64_t work) {
    const Question question = read(candidate);
    const std::scoped_lock lock(mutex_);
    return settle(own_, question, work);
}

void Oracle::tell(const Candidate& candidate) {
    const Question question = read(candidate);
    if (question.parts.size() != 1) return;
    std::string packed;
    sprouts::pack({question.parts.front(), sprouts::loss_at(sprouts::check_heap(question.offset)), 1}, packed);
    const std::scoped_lock lock(mutex_);
    own_.learn(packed);
}

unsigned Oracle::value(const Candidate& candidate) {
    const Question whole = read({candidate.texts, 0});
    const std::scoped_lock lock(mutex_);
    unsigned value = whole.offset;
    for (const sprouts::Node& part : whole.parts) {
        Question question{{{part}, sprouts::least_open(own_.look_up(part).wins)}};
        while (!answer(question)) ++question.offset;
        value ^= question.offset;
    }
    return value;
}

// The hardest land is the last one whose value is still unknown once the couple is solved. Its value may cost far more
// than the others'.
size_t Oracle::hardest(const Candidate& couple) {
    std::vector<Question> lands;
    lands.reserve(couple.texts.size());
    for (const std::string& text : couple.texts) lands.push_back(read({{text}, 0}));
    const std::scoped_lock lock(mutex_);
    Solver* solver = &own_;
    const auto is_unknown = [&](const Question& land) {
        return std::ranges::any_of(
            land.parts, [&](const sprouts::Node& part) { return !sprouts::has_value(solver->look_up(part).wins); });
    };
    if (std::ranges::count_if(lands, is_unknown) > 1) {
        const Question whole = read(couple);
        if (!settle(own_, whole, allowance_.patience)) {
            solver = &guide();
            settle(*solver, whole, kNoLimit);
        }
    }
    for (size_t left = lands.size(); left > 0; --left) {
        if (is_unknown(lands[left - 1])) return left - 1;
    }
    return lands.size() - 1;
}

// Prefers an option that is already known to be true. Searching for a cheaper one would make the proof larger, since
// the search's own replies share their facts.
std::optional<size_t> Oracle::choose(const Candidate& couple, const std::function<Candidate(size_t)>& option,
                                     size_t count) {
    std::vector<Question> options;
    std::optional<size_t> rewritten;
    std::optional<size_t> itself;
    for (size_t place = 0; place < count; ++place) {
        const Candidate candidate = option(place);
        if (candidate == couple) itself = place;
        const Question& question = options.emplace_back(read(candidate));
        const std::scoped_lock lock(mutex_);
        if (fold(own_, question).won != false) continue;
        if (question.exact || !rewriting_) return place;
        if (!rewritten) rewritten = place;
    }
    if (rewritten) return rewritten;

    // Solving the couple finds a winning move. That may be none of the options, since the search rewrites the couple.
    const Question whole = read(couple);
    const std::scoped_lock lock(mutex_);
    if (const auto lost = settle(own_, whole, allowance_.patience)) {
        if (*lost) return itself;
        const auto chosen = search_for_choice(own_, options, allowance_.patience);
        if (chosen || allowance_.patience == kNoLimit) return chosen;
    }
    const bool lost = settle(guide(), whole, kNoLimit) == true;
    const auto chosen = lost ? itself : search_for_choice(guide_, options, kNoLimit);
    if (chosen) take_values(options[*chosen]);
    return chosen;
}

// The first option that is known to be true. If there is none, all that are open race, in rounds that double up to
// `work`, and the likeliest get the most.
std::optional<size_t> Oracle::search_for_choice(Solver& solver, const std::vector<Question>& options, uint64_t work) {
    std::vector<std::pair<float, size_t>> racing(options.size());
    for (size_t place = 0; place < options.size(); ++place) {
        if (fold(solver, options[place]).won == false) return place;
        racing[place].second = place;
    }
    for (uint64_t round = kFirstRound; round <= work; round *= 2) {
        std::erase_if(racing, [&](const auto& each) { return fold(solver, options[each.second]).won == true; });
        if (racing.empty()) break;
        for (auto& [cost, place] : racing) {
            cost = 0;
            for (const auto& [part, heap] : fold(solver, options[place]).needed)
                cost += solver.state(options[place].parts[part], heap).numbers.loss;
        }
        std::ranges::sort(racing);
        for (size_t rank = 1; rank <= racing.size(); ++rank) {
            const size_t place = racing[rank - 1].second;
            if (settle(solver, options[place], round / (rank * rank)) == true) return place;
        }
    }
    return std::nullopt;
}

// Whether the question's sum is lost; none if a node that it needs has had `work` expansions in all, and is still open.
std::optional<bool> Oracle::settle(Solver& solver, const Question& question, uint64_t work) {
    while (true) {
        const sprouts::Folded sum = fold(solver, question);
        if (sum.won) return !*sum.won;
        const auto [place, heap] = sum.needed.front();
        const uint64_t spent = solver.look_up(question.parts[place]).work;
        if (spent >= work) return std::nullopt;
        const std::chrono::duration<double> left = allowance_.deadline - std::chrono::steady_clock::now();
        if (*allowance_.stop || left.count() <= 0 || expansions_ >= allowance_.budget) throw Unfinished{};
        const Solver::Limits limits{std::min(work - spent, allowance_.budget - expansions_), left.count(), 1};
        expansions_ += std::max<uint64_t>(solver.search(question.parts[place], heap, limits, *allowance_.stop), 1);
    }
}

Solver& Oracle::guide() {
    if (allowance_.has_guide) return guide_;
    wants_guide_ = true;
    throw Unfinished{};
}

// Tells the oracle's own solver the values that the guide has for the question's parts.
void Oracle::take_values(const Question& question) {
    std::string packed;
    for (const sprouts::Node& part : question.parts) {
        const auto [wins, work] = guide_.look_up(part);
        if (sprouts::has_value(wins)) sprouts::pack({part, wins, work}, packed);
    }
    own_.learn(packed);
}

}  // namespace prover
