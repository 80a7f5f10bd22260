// Converts between the core's types and those of records.py.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <memory>

#include "base/facts.hpp"
#include "base/stored.hpp"

namespace sprouts {

namespace nb = nanobind;
using namespace nb::literals;
using Unlocked = nb::call_guard<nb::gil_scoped_release>;

// The classes of records.py, which `bind` looks up. They live as long as the interpreter.
struct PythonTypes {
    nb::handle node, sum, fact, record, entry, flag, notation_error, limit_error, conflict_error;
};
inline PythonTypes python_types;

// Bytes in Python, where a string would be text.
struct Bytes {
    std::string content;
};

// The byte inside a Python Flag.
struct Stop {
    const Flag* flag;
};
static_assert(sizeof(Flag) == 1);

class Game;
class Network;
// Null for empty weights. Without any, the second gives the shipped network, if the game has one.
std::shared_ptr<const Network> network_of(std::string_view weights, bool misere);
std::shared_ptr<const Network> network_for(const Game& game, const std::optional<nb::bytes>& weights);

inline std::string_view view(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
inline nb::bytes to_bytes(std::string_view text) { return nb::bytes(text.data(), text.size()); }

// An instance of a named tuple, without the cost of its constructor. Its fields make no cycle, so the collector of
// cycles is spared it.
template <class... Fields>
nb::handle make_record(nb::handle type, Fields&&... fields) {
    std::array<nb::object, sizeof...(Fields)> items{nb::cast(std::forward<Fields>(fields))...};
    PyObject* record = PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type.ptr()), items.size());
    if (record == nullptr) return {};
    for (size_t place = 0; place < items.size(); ++place) {
        PyTuple_SET_ITEM(record, static_cast<Py_ssize_t>(place), items[place].release().ptr());
    }
    PyObject_GC_UnTrack(record);
    return record;
}

// Null unless `source` is a tuple that has such a field.
inline nb::handle field_of(nb::handle source, Py_ssize_t place) {
    const bool exists = PyTuple_Check(source.ptr()) && place < PyTuple_GET_SIZE(source.ptr());
    return exists ? PyTuple_GET_ITEM(source.ptr(), place) : nullptr;
}

// The view lasts as long as the tuple.
inline bool load_bytes(nb::handle source, Py_ssize_t place, std::string_view& bytes) {
    PyObject* field = field_of(source, place).ptr();
    if (field == nullptr || !PyBytes_Check(field)) return false;
    bytes = {PyBytes_AS_STRING(field), static_cast<size_t>(PyBytes_GET_SIZE(field))};
    return true;
}

template <class Value>
bool load_field(nb::handle source, Py_ssize_t place, Value& value) {
    const nb::handle field = field_of(source, place);
    return field.is_valid() && nb::try_cast(field, value);
}

// From the first two fields of a Node, a Fact, a Record or an ImportEntry.
inline bool load_node(nb::handle source, Node& node) {
    std::string_view key;
    std::string_view witness;
    if (!load_bytes(source, 0, key) || !load_bytes(source, 1, witness)) return false;
    node.key = key;
    node.witness = witness;
    return key.size() >= 2 && key.size() <= 0xffff;
}

void bind_batches(nb::module_& module);
void bind_stored(nb::module_& module);
void bind_exchange(nb::module_& module);
void bind_game(nb::module_& module);
void bind_search(nb::module_& module);
void bind_learning(nb::module_& module);

}  // namespace sprouts

namespace nanobind::detail {

template <>
struct type_caster<sprouts::Bytes> {
    NB_TYPE_CASTER(sprouts::Bytes, const_name("bytes"))
    bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) {
        if (!isinstance<bytes>(source)) return false;
        value.content = sprouts::view(borrow<bytes>(source));
        return true;
    }
    static handle from_cpp(const sprouts::Bytes& own, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
        return sprouts::to_bytes(own.content).release();
    }
};

template <>
struct type_caster<sprouts::Stop> {
    NB_TYPE_CASTER(sprouts::Stop, const_name("sprouts.solver_core.records.Flag"))
    bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) {
        if (!isinstance(source, sprouts::python_types.flag)) return false;
        value.flag = static_cast<const sprouts::Flag*>(borrow<bytearray>(source.attr("_byte")).data());
        return true;
    }
};

template <>
struct type_caster<sprouts::Node> {
    NB_TYPE_CASTER(sprouts::Node, const_name("sprouts.solver_core.records.Node"))
    bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) {
        return sprouts::load_node(source, value);
    }
    static handle from_cpp(const sprouts::Node& node, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
        return sprouts::make_record(sprouts::python_types.node, sprouts::to_bytes(node.key),
                                    sprouts::to_bytes(node.witness));
    }
};

template <>
struct type_caster<sprouts::Sum> {
    NB_TYPE_CASTER(sprouts::Sum, const_name("sprouts.solver_core.records.Sum"))
    static handle from_cpp(const sprouts::Sum& sum, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
        return sprouts::make_record(sprouts::python_types.sum, sum.parts, sum.offset);
    }
};

template <>
struct type_caster<sprouts::Fact> {
    NB_TYPE_CASTER(sprouts::Fact, const_name("sprouts.solver_core.records.Fact"))
    bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) {
        uint64_t work = 0;
        if (!sprouts::load_node(source, value.node) || len(source) != 4) return false;
        if (!try_cast(source[2], value.wins) || !try_cast(source[3], work)) return false;
        value.work = static_cast<uint32_t>(std::min<uint64_t>(work, UINT32_MAX));
        return true;
    }
    static handle from_cpp(const sprouts::Fact& fact, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
        return sprouts::make_record(sprouts::python_types.fact, sprouts::to_bytes(fact.node.key),
                                    sprouts::to_bytes(fact.node.witness), fact.wins, fact.work);
    }
};

template <>
struct type_caster<sprouts::Stored> {
    NB_TYPE_CASTER(sprouts::Stored, const_name("sprouts.solver_core.records.Record"))
    bool from_python(handle source, uint32_t /*flags*/, cleanup_list* /*cleanup*/) {
        using sprouts::load_field;
        std::string_view credits;
        if (!sprouts::load_node(source, value.node) || !load_field(source, 2, value.wins) ||
            !load_field(source, 3, value.work) || !load_field(source, 4, value.source) ||
            !load_field(source, 5, value.epoch) || !sprouts::load_bytes(source, 6, credits)) {
            return false;
        }
        value.credits.resize(credits.size() / sizeof(sprouts::Credit));
        credits.copy(reinterpret_cast<char*>(value.credits.data()), value.credits.size() * sizeof(sprouts::Credit));
        return true;
    }
    static handle from_cpp(const sprouts::Stored& fact, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
        const bytes credits(fact.credits.data(), fact.credits.size() * sizeof(sprouts::Credit));
        return sprouts::make_record(sprouts::python_types.record, sprouts::to_bytes(fact.node.key),
                                    sprouts::to_bytes(fact.node.witness), fact.wins, fact.work, fact.source, fact.epoch,
                                    credits);
    }
};

}  // namespace nanobind::detail
