// The Python module `_core`: its errors and masks. The build writes _core.pyi from these bindings.
#include <system_error>

#include "bindings/casts.hpp"

extern const char* const kSourceDigest;  // from CMakeLists.txt

namespace sprouts {
namespace {

void translate(const std::exception_ptr& failure, void* /*payload*/) {
    try {
        std::rethrow_exception(failure);
    } catch (const NotationError& error) {
        PyErr_SetString(python_types.notation_error.ptr(), error.what());
    } catch (const LimitError& error) {
        PyErr_SetString(python_types.limit_error.ptr(), error.what());
    } catch (const ConflictError& error) {
        PyErr_SetString(python_types.conflict_error.ptr(), error.what());
    } catch (const std::system_error& error) {
        PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code().value(), error.code().message()).ptr());
    }
}

void bind_masks(nb::module_& module) {
    module.attr("MAX_HEAP") = kMaxHeap;
    module.attr("CONTRADICTION") = kContradiction;
    module.attr("WIN_DISCOUNT") = kWinDiscount;
    module.def(
        "is_valid",
        [](const nb::int_& number) {
            uint32_t wins = 0;
            return nb::try_cast(number, wins) && is_valid(wins);
        },
        "wins"_a, "Whether a search could have given this mask. Check every mask that comes from outside.");
    module.def(
        "mask_of", [](unsigned heap, bool won) { return won ? win_at(check_heap(heap)) : loss_at(check_heap(heap)); },
        "heap"_a, "won"_a, "The fact that a couple is won or lost. A loss gives the value, and rules out all others.");
    module.def("first_open", &least_open, "wins"_a, "The least heap not known to be a win.");
    module.def(
        "value_of", [](uint32_t wins) { return has_value(wins) ? std::optional(least_open(wins)) : std::nullopt; },
        "wins"_a);
    module.def("shifted", &shifted, "wins"_a, "offset"_a, "The mask of a game whose value differs by this xor.");
    module.def(
        "fold",
        [](const std::vector<uint32_t>& masks, unsigned heap) {
            Folded sum = fold_sum(masks, heap);
            return std::pair{sum.won, std::move(sum.needed)};
        },
        "masks"_a, "heap"_a,
        "Whether parts with these masks, beside a heap, are a win. If that is open: for each unknown part, its\n"
        "place and the heap beside which to search it next.");
}

std::string version() { return kSourceDigest; }

void bind(nb::module_& module) {
    const nb::module_ records = nb::module_::import_("sprouts.solver_core.records");
    const auto type = [&](const char* name) { return nb::object(records.attr(name)).release(); };
    python_types = {type("Node"), type("Sum"),           type("Fact"),       type("Record"),       type("ImportEntry"),
                    type("Flag"), type("NotationError"), type("LimitError"), type("ConflictError")};
    nb::register_exception_translator(&translate);

    module.def("version", &version, "A digest of the core's sources and rules, for the workers' handshake.");
    bind_batches(module);
    bind_masks(module);
    bind_game(module);
    bind_search(module);
    bind_learning(module);
    bind_stored(module);
    bind_exchange(module);
}

}  // namespace
}  // namespace sprouts

NB_MODULE(_core, module) { sprouts::bind(module); }
