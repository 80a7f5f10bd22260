#include "base/facts.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "base/hash.hpp"

namespace sprouts {

static_assert(std::endian::native == std::endian::little, "batches and tree digests are little-endian");

Node::Node(int lives, std::string_view body, std::string its_witness)
    : key{static_cast<char>(lives >> 8), static_cast<char>(lives)}, witness(std::move(its_witness)) {
    key += body;
}

void Item::append_to(std::string& batch) const {
    if (std::max(key.size(), tail.size()) > UINT16_MAX) throw std::invalid_argument("a fact has a damaged key");
    Head sized = head;
    sized.key_size = static_cast<uint16_t>(key.size());
    sized.tail_size = static_cast<uint16_t>(tail.size());
    append_bytes(sized, batch);
    batch.append(key).append(tail);
}

Item Item::take_from(std::string_view& batch) {
    Item item{};
    batch.copy(reinterpret_cast<char*>(&item.head), sizeof item.head);
    const Head& head = item.head;
    const size_t size = sizeof head + head.key_size + head.tail_size;
    if (size > batch.size()) throw std::invalid_argument("a batch of facts is cut short");
    if (!is_valid(head.wins)) throw std::invalid_argument("a fact has an impossible set of ruled-out values");
    if (head.kind == Kind::fact && head.key_size < 2) throw std::invalid_argument("a fact has a damaged key");
    if (head.kind > Kind::tree || head.rank >= kRanks) throw std::invalid_argument("a batch of facts is damaged");
    item.key = batch.substr(sizeof head, head.key_size);
    item.tail = batch.substr(sizeof head + head.key_size, head.tail_size);
    batch.remove_prefix(size);
    return item;
}

void pack(const Fact& fact, std::string& packed) {
    Item{{.wins = fact.wins, .work = fact.work}, fact.node.key, fact.node.witness}.append_to(packed);
}

void unpack(std::string_view& packed, Fact& fact) {
    const Item item = Item::take_from(packed);
    if (item.head.kind != Item::Kind::fact) throw std::invalid_argument("a batch of facts is damaged");
    fact.node.key = item.key;
    fact.node.witness = item.tail;
    fact.wins = item.head.wins;
    fact.work = item.head.work;
}

}  // namespace sprouts
