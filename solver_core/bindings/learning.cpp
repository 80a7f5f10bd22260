// Networks and their learner, for Python.
#include "bindings/casts.hpp"
#include "learn/learner.hpp"
#include "nodes/game.hpp"

namespace sprouts {

std::shared_ptr<const Network> network_of(std::string_view weights, bool misere) {
    if (weights.empty()) return nullptr;
    auto network = std::make_shared<const Network>(weights);
    if ((network->shape().land_hidden > 0) != misere) throw std::invalid_argument("the network is for the other play");
    return network;
}

// Loading a network takes far longer than a small search, so the shipped ones are kept. Python's lock guards them.
std::shared_ptr<const Network> network_for(const Game& game, const std::optional<nb::bytes>& weights) {
    if (weights) return network_of(view(*weights), game.misere());
    if (game.variant() != Variant::sprouts) return nullptr;
    static std::array<std::shared_ptr<const Network>, 2> shipped;
    auto& network = shipped[game.misere() ? 1 : 0];
    if (network == nullptr) {
        const nb::object read = nb::module_::import_("sprouts.solver_core.networks").attr("installed")(game.misere());
        network = network_of(view(nb::cast<nb::bytes>(read)), game.misere());
    }
    return network;
}

namespace {

auto gradients(const nb::bytes& weights, const nb::bytes& examples) {
    const std::vector<Feature> words = words_of(view(examples));
    std::vector<Model::Sample> batch;
    for (const ExampleView example : examples_in(words)) batch.push_back({example, 1});
    const auto [total, arrays] = Model(Network(view(weights)), 0).gradients(batch);
    std::vector<Bytes> packed;
    packed.reserve(arrays.size());
    for (const Floats& array : arrays)
        packed.push_back({{reinterpret_cast<const char*>(array.data()), array.size() * sizeof(float)}});
    return std::pair{total, packed};
}

std::vector<Prediction> predictions(const nb::bytes& weights, const nb::bytes& examples) {
    const Network network(view(weights));
    const std::vector<Feature> words = words_of(view(examples));
    LandCodes codes;
    std::vector<Prediction> found;
    for (const ExampleView example : examples_in(words)) found.push_back(predict(network, example, codes));
    return found;
}

}  // namespace

void bind_learning(nb::module_& module) {
    module.def(
        "check_network", [](const nb::bytes& weights, bool misere) { network_of(view(weights), misere); }, "weights"_a,
        "misere"_a, "Raises ValueError unless these are empty, or a network that this build can use for this play.");
    module.def(
        "gradients", &gradients, "weights"_a, "examples"_a,
        "For tests: the sum of a network's misfits, and its gradients as arrays of floats. See learn/model.hpp.");
    module.def("predictions", &predictions, "weights"_a, "examples"_a,
               "For tests: the outputs of the search's integers, with the terms of the costs.");

    nb::class_<Learner>(module, "Learner", "Trains networks on a search's examples. One call at a time.")
        .def(
            "__init__",
            [](Learner* self, const Game& game, size_t memory, uint64_t seed, const std::optional<nb::bytes>& network) {
                new (self) Learner(game.misere(), memory, seed, network_for(game, network));
            },
            "game"_a, "memory"_a, "seed"_a, "network"_a = nb::none(), "`network` is as for Solver.")
        .def_static(
            "memory_for", &Learner::memory_for, "memory"_a, "misere"_a,
            "The part of a worker's memory that a learner beside it takes, or 0 if that is too little to learn.")
        .def(
            "add",
            [](Learner& learner, const nb::bytes& examples, uint64_t expansions) {
                learner.add(view(examples), expansions);
            },
            "examples"_a, "expansions"_a, "What `Solver.drain_examples` gave. Raises ValueError if that is damaged.")
        .def_prop_ro("is_due", &Learner::is_due, "Whether enough expansions have passed since the last training.")
        .def(
            "train", [](Learner& learner, Stop stop) { return learner.train(*stop.flag); }, "stop"_a, Unlocked(),
            "True if the new network has beaten the current one on held-back examples, and is now the current one.")
        .def(
            "weights",
            [](const Learner& learner) { return to_bytes(learner.current() ? learner.current()->bytes() : ""); },
            "Those of the current network, or empty if there is none.")
        .def_prop_ro("examples", &Learner::examples, "How many it has trained on.")
        .def_prop_ro("held_back_loss", &Learner::held_back_loss);
}

}  // namespace sprouts
