// Finds every signal of the core in the model's own memory, and sums what changes from cycle to cycle.
#pragma once
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "verilated.h"
#include "verilated_syms.h"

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

    Signals(VerilatedContext &context, const void *state, size_t size) : owner_(size), masks_(size / 8) {
        const std::string core = "TOP.bench.core";
        for (const auto &[scope_name, scope] : *context.scopeNameMap()) {
            if (std::string{scope_name}.rfind(core, 0) != 0 || !scope->varsp()) continue;
            const std::string path = (scope_name + std::string{"."}).substr(core.size() + 1);
            for (const auto &[name, variable] : *scope->varsp())
                if (!variable.isParam()) add(path + name, variable, static_cast<const char *>(state));
        }
        for (size_t number = 0; number < all.size(); number++) {
            const Signal &signal = all[number];
            std::fill_n(&owner_[signal.offset], signal.size, Owner{signal.mask(), number});
            masks_[signal.offset / 8] |= signal.mask();
        }
        while (!masks_.back()) masks_.pop_back();
        while (!masks_[first_]) first_++;
    }

    // Adds a cycle of one trace to `sums`, brings `before` up to date, and gives the number of all toggles.
#ifdef __x86_64__
    __attribute__((target("popcnt")))
#endif
    int64_t add_cycle(uint64_t *before, const char *state, Sums *sums) const {
        int64_t total = 0;
        for (size_t word = first_, end = masks_.size(); word < end; word++) {
            uint64_t now;
            std::memcpy(&now, state + 8 * word, 8);
            const uint64_t old = before[word];
            if (now == old) continue;
            before[word] = now;
            for (uint64_t changed = (now ^ old) & masks_[word]; changed;) {
                const auto [mask, number] = owner_[8 * word + __builtin_ctzll(changed) / 8];
                const int toggles = __builtin_popcountll(changed & mask);
                const int weight = __builtin_popcountll(now & mask), was = __builtin_popcountll(old & mask);
                Sums &sum = sums[number];
                sum.toggles += toggles;
                sum.toggles_squared += toggles * toggles;
                sum.weight_change += weight - was;
                sum.weight_squared_change += weight * weight - was * was;
                total += toggles;
                changed &= ~mask;
            }
        }
        return total;
    }

private:
    struct Owner {
        uint64_t mask;
        size_t number;
    };
    std::vector<Owner> owner_;     // by byte of the model
    std::vector<uint64_t> masks_;  // by word: the bits that belong to signals
    size_t first_ = 0;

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
