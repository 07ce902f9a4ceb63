// Finds every signal of the core in the model's own memory, and sums what changes from cycle to cycle.
#pragma once
#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "verilated.h"
#include "verilated_syms.h"

constexpr size_t BLOCK = 64;  // bytes of the model that are compared at once

// A signal, an element of an array, or 32 bits of a signal of more than 64. It lies within one 64-bit word.
struct Signal {
    std::string name;
    size_t offset, size;  // in bytes
    uint64_t mask() const { return ~uint64_t{0} >> (64 - 8 * size) << (offset % 8 * 8); }
    uint64_t value(const uint64_t *state) const { return (state[offset / 8] & mask()) >> (offset % 8 * 8); }
};

// Over the traces of a group. Weights are summed as their changes, so a signal at rest costs nothing.
struct Sums {
    int32_t toggles, toggles_squared, weight_change, weight_squared_change;
};

class Signals {
public:
    std::vector<Signal> all;

    Signals(VerilatedContext &context, const void *state, size_t size) : owner_(size), starts_(size / BLOCK) {
        const std::string core = "TOP.bench.core";
        for (const auto &[scope_name, scope] : *context.scopeNameMap()) {
            if (std::string{scope_name}.rfind(core, 0) != 0 || !scope->varsp()) continue;
            const std::string path = (scope_name + std::string{"."}).substr(core.size() + 1);
            for (const auto &[name, variable] : *scope->varsp())
                if (!variable.isParam()) add(path + name, variable, static_cast<const char *>(state));
        }
        for (uint32_t number = 0; number < all.size(); number++) {
            const Signal &signal = all[number];
            owner_[signal.offset] = {signal.mask(), number};
            starts_[signal.offset / BLOCK][__builtin_ctz(signal.size)] |= uint64_t{1} << signal.offset % BLOCK;
        }
        for (size_t block = 0; block < starts_.size(); block++)
            if (starts_[block] != Starts{}) blocks_.push_back(block);
    }

    // Adds a cycle of one trace to `sums`, brings `before` up to date, and gives the number of all toggles.
    // Most of the bench's time is spent here, so it finds the signals that changed with few branches.
#ifdef __x86_64__
    __attribute__((target("popcnt")))
#endif
    int64_t add_cycle(uint64_t *before, const char *state, Sums *sums) const {
        int64_t total = 0;
        for (const size_t block : blocks_) {
            uint64_t *old = before + block * BLOCK / 8, now[BLOCK / 8];
            std::memcpy(now, state + block * BLOCK, BLOCK);
            uint64_t bytes = changed_bytes(old, now), changed = 0;
            for (int log_size = 0; log_size < 4; log_size++) {
                changed |= bytes & starts_[block][log_size];
                bytes |= bytes >> (1 << log_size);
            }
            for (const Owner *owners = &owner_[block * BLOCK]; changed; changed &= changed - 1) {
                const unsigned byte = __builtin_ctzll(changed);
                const auto [mask, number] = owners[byte];
                const uint64_t from = old[byte / 8] & mask, to = now[byte / 8] & mask;
                const int toggles = __builtin_popcountll(from ^ to);
                const int weight = __builtin_popcountll(to), was = __builtin_popcountll(from);
                Sums &sum = sums[number];
                sum.toggles += toggles;
                sum.toggles_squared += toggles * toggles;
                sum.weight_change += weight - was;
                sum.weight_squared_change += weight * weight - was * was;
                total += toggles;
            }
            std::memcpy(old, now, BLOCK);
        }
        return total;
    }

private:
    struct Owner {
        uint64_t mask;
        uint32_t number;
    };
    using Starts = std::array<uint64_t, 4>;  // the first bytes of a block's signals of 1, 2, 4 and 8 bytes
    std::vector<Owner> owner_;               // by the first byte of a signal
    std::vector<Starts> starts_;             // by block
    std::vector<size_t> blocks_;             // those with a signal

    // A bit for each byte of a block.
    static uint64_t changed_bytes(const uint64_t *old, const uint64_t *now) {
        constexpr uint64_t LOW = 0x7F7F7F7F7F7F7F7F, GATHER = 0x0002040810204081;
        uint64_t bytes = 0;
#pragma GCC unroll 8
        for (size_t word = 0; word < BLOCK / 8; word++) {
            const uint64_t bits = old[word] ^ now[word], tops = (((bits & LOW) + LOW) | bits) & ~LOW;
            bytes |= tops * GATHER >> 56 << 8 * word;
        }
        return bytes;
    }

    void add(const std::string &name, const VerilatedVar &variable, const char *state) {
        const size_t start = static_cast<const char *>(variable.datap()) - state, entry = variable.entSize();
        const size_t piece = entry > 8 ? 4 : entry;
        for (size_t at = 0; at < variable.totalSize(); at += piece) {
            std::string part = name;
            if (variable.udims()) part += "[" + std::to_string(variable.low(1) + at / entry) + "]";
            if (entry > 8) part += "[" + std::to_string(at % entry * 8) + "+:32]";
            all.push_back({part, start + at, piece});
        }
    }
};
