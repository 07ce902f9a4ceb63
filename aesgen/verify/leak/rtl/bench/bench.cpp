// Runs many traces of one script on a core, and tests each signal in each cycle. simulation.py has the formats.
//
//     bench                                  lists the signals
//     bench TRACES THREADS FLOOR all|first   reads `script` and `columns`, and writes `cycles` and `findings`
//
// All traces advance together, a few cycles at a time, so that only the sums of those cycles are ever kept.
// Each thread has one model, and copies the state of a trace into it and out again.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <thread>

#include "Vbench.h"
#include "Vbench__Dpi.h"
#include "Vbench__Syms.h"
#include "signals.h"

namespace {

using Words = std::vector<uint32_t>;
constexpr size_t STRIDE = 16;  // cycles
constexpr size_t PAGE_BYTES = 1024, PAGE_WORDS = PAGE_BYTES / 4;
constexpr size_t STATE_BYTES = sizeof(Vbench__Syms);
static_assert(STATE_BYTES % BLOCK == 0, "Verilator aligns its model to a cache line");
enum Action : uint32_t { PUT_CONSTANT, PUT_COLUMN, EXPECT_COLUMN };

[[noreturn]] void end(const char *why, size_t number) {
    std::printf("\n@ %s %zu\n", why, number);
    std::fflush(stdout);
    std::_Exit(0);
}

Words read_file(const char *name) {
    std::ifstream file{name, std::ios::binary | std::ios::ate};
    Words words(file.tellg() / 4);
    file.seekg(0).read(reinterpret_cast<char *>(words.data()), 4 * words.size());
    return words;
}

struct Script {
    struct Stop {
        uint32_t bell;  // the address that the code must write to
        Words actions;  // in threes: an Action, an address, and a constant or a column
    };
    size_t traces, most_cycles;
    Words bells, watched;
    Words memory = Words(PAGE_WORDS);  // a page of zeros, the pages that are never written, and the others
    size_t first_written;              // of its words
    Words pages = Words((uint64_t{1} << 32) / PAGE_BYTES);  // where in `memory` each lies
    std::vector<Stop> stops;
    Words columns = read_file("columns");

    explicit Script(size_t traces) : traces{traces} {
        const Words file = read_file("script");
        auto next = file.begin();
        const auto list = [&] {
            const size_t size = *next++;
            next += size;
            return Words(next - size, next);
        };
        const auto add_pages = [&] {
            for (const uint32_t address : list()) {
                pages[address / PAGE_BYTES] = memory.size();
                for (const uint32_t word : list()) memory.push_back(word);
            }
        };
        most_cycles = list()[0];
        watched = list();
        add_pages();
        first_written = memory.size();
        add_pages();
        bells = list();
        for (const uint32_t bell : bells) stops.push_back({bell, list()});
        std::sort(bells.begin(), bells.end());
        bells.erase(std::unique(bells.begin(), bells.end()), bells.end());
    }

    size_t place(uint32_t address) const { return pages[address / PAGE_BYTES] + address % PAGE_BYTES / 4; }
};

struct Trace {
    const Script *script;
    size_t number;
    std::vector<uint64_t> state;  // of the model
    Words memory;                 // the pages that are written
    size_t stops = 0;             // that it has passed

    uint32_t read(uint32_t address) const {
        const size_t place = script->place(address);
        return place < script->first_written ? script->memory[place] : memory[place - script->first_written];
    }

    void write(uint32_t address, uint32_t word, uint32_t mask = ~0u) {
        const size_t place = script->place(address);
        if (place < script->first_written) end("stray", address);
        uint32_t &content = memory[place - script->first_written];
        content = (content & ~mask) | (word & mask);
    }

    // The code waits for the caller or the random source.
    void stop(uint32_t bell) {
        if (stops == script->stops.size()) return;
        if (bell != script->stops[stops].bell) end("wrong", stops);
        const Words &actions = script->stops[stops].actions;
        for (size_t at = 0; at < actions.size(); at += 3) {
            const uint32_t action = actions[at], address = actions[at + 1], operand = actions[at + 2];
            const uint32_t word = action == PUT_CONSTANT ? operand : script->columns[operand * script->traces + number];
            if (action != EXPECT_COLUMN) write(address, word);
            else if (read(address) != word) end("wrong", stops);
        }
        stops++;
    }
};

thread_local Trace *running;

struct Moments {
    int64_t sum = 0, squares = 0;
    void add(int64_t to_sum, int64_t to_squares) { sum += to_sum, squares += to_squares; }
};

// Simulates its own traces of both groups.
struct Worker {
    VerilatedContext context;
    std::unique_ptr<Vbench> model;
    char *state;
    std::vector<Trace> traces[2];
    std::vector<Sums> sums[2];  // by cycle and signal
    Moments totals[2][STRIDE];
    Words path;  // by cycle: the watched signals and the stops passed, on which all traces must agree

    Worker() {
        context.threads(1);
        model = std::make_unique<Vbench>(&context);
        model->eval();
        state = reinterpret_cast<char *>(model->rootp->vlSymsp);
    }

    std::vector<uint64_t> snapshot() const {
        std::vector<uint64_t> copy(STATE_BYTES / 8);
        std::memcpy(copy.data(), state, STATE_BYTES);
        return copy;
    }

    void advance(const Script &script, const Signals &signals, size_t first_cycle) {
        path.clear();
        for (int group = 0; group < 2; group++) {
            sums[group].assign(STRIDE * signals.all.size(), Sums{});
            std::fill_n(totals[group], STRIDE, Moments{});
            for (Trace &trace : traces[group]) {
                running = &trace;
                std::memcpy(state, trace.state.data(), STATE_BYTES);
                size_t step = 0;
                for (size_t cycle = 0; cycle < STRIDE; cycle++) {
                    for (const int level : {0, 1}) model->clk = level, model->eval();
                    Sums *row = &sums[group][cycle * signals.all.size()];
                    const int64_t toggles = signals.add_cycle(trace.state.data(), state, row);
                    totals[group][cycle].add(toggles, toggles * toggles);
                    const auto follow = [&](uint32_t word) {
                        if (step == path.size()) path.push_back(word);
                        if (path[step++] != word) end("timing", first_cycle + cycle);
                    };
                    follow(trace.stops);
                    for (const uint32_t number : script.watched) follow(signals.all[number].value(trace.state.data()));
                }
                std::memcpy(trace.state.data(), state, STATE_BYTES);
            }
        }
    }
};

// Welch's t-test, as in statistics.py.
struct Tester {
    double per_group, floor;
    std::ofstream findings{"findings", std::ios::binary};
    size_t tests = 0, found = 0;
    uint32_t cycle = 0;
    float largest = 0;  // in this cycle

    void test(uint32_t number, const Moments (&groups)[2]) {
        double spread = 0;
        for (const Moments &group : groups) spread += per_group * group.squares - double(group.sum) * group.sum;
        if (spread <= 0 && groups[0].sum == groups[1].sum) return;  // the same in every trace
        const double variance = std::max(spread / (per_group * per_group * (per_group - 1)), 1e-12);
        const float t = (groups[0].sum - groups[1].sum) / per_group / std::sqrt(variance);
        tests++;
        if (std::abs(t) > std::abs(largest)) largest = t;
        if (std::abs(t) <= floor) return;
        const struct { uint32_t cycle, number; float t; } finding{cycle, number, t};
        findings.write(reinterpret_cast<const char *>(&finding), sizeof finding);
        found++;
    }
};

class Run {
public:
    Run(size_t traces, size_t threads, double floor)
        : script_{traces}, workers_(threads), signals_{workers_[0].context, workers_[0].state, STATE_BYTES},
          tester_{traces / 2.0, floor}, weights_(signals_.all.size()) {
        const Words memory(script_.memory.begin() + script_.first_written, script_.memory.end());
        for (size_t number = 0; number < traces; number++) {
            Worker &worker = workers_[number % threads];
            worker.traces[number >= traces / 2].push_back({&script_, number, worker.snapshot(), memory});
        }
        const std::vector<uint64_t> start = workers_[0].snapshot();
        for (size_t number = 0; number < weights_.size(); number++) {
            const int64_t weight = __builtin_popcountll(signals_.all[number].value(start.data()));
            for (Moments &group : weights_[number].groups) group.add(traces / 2 * weight, traces / 2 * weight * weight);
        }
    }

    [[noreturn]] void run(bool is_one_enough) {
        const size_t &stops = workers_[0].traces[0][0].stops;
        for (size_t told = 0; stops < script_.stops.size() && !(is_one_enough && tester_.found);) {
            if (tester_.cycle > script_.most_cycles) end("stuck", stops);
            advance();
            for (size_t cycle = 0; cycle < STRIDE; cycle++) test(cycle);
            if (told != stops) std::printf("\n@ passed %zu\n", told = stops), std::fflush(stdout);
        }
        cycles_.close();
        tester_.findings.close();
        if (!cycles_ || !tester_.findings) std::perror("cannot write the results"), std::_Exit(1);
        end("tests", tester_.tests);
    }

private:
    struct Weights {
        Moments groups[2];
    };
    Script script_;
    std::vector<Worker> workers_;
    Signals signals_;
    Tester tester_;
    std::vector<Weights> weights_;  // by signal
    std::ofstream cycles_{"cycles", std::ios::binary};

    void advance() {
        std::vector<std::thread> threads;
        for (Worker &worker : workers_) threads.emplace_back([&] { worker.advance(script_, signals_, tester_.cycle); });
        for (std::thread &thread : threads) thread.join();
        for (const Worker &worker : workers_)
            if (worker.path != workers_[0].path) end("timing", tester_.cycle);
    }

    // Tests 2n and 2n + 1 are the toggles and the weight of signal n. The last is the sum of all toggles.
    void test(size_t cycle) {
        const size_t count = signals_.all.size(), width = 1 + script_.watched.size();
        for (size_t number = 0; number < count; number++) {
            Moments toggles[2];
            for (const Worker &worker : workers_)
                for (int group = 0; group < 2; group++) {
                    const Sums &sums = worker.sums[group][cycle * count + number];
                    toggles[group].add(sums.toggles, sums.toggles_squared);
                    weights_[number].groups[group].add(sums.weight_change, sums.weight_squared_change);
                }
            if (!toggles[0].sum && !toggles[1].sum) continue;  // its weight was tested when it last changed
            tester_.test(2 * number, toggles);
            tester_.test(2 * number + 1, weights_[number].groups);
        }
        Moments totals[2];
        for (const Worker &worker : workers_)
            for (int group = 0; group < 2; group++)
                totals[group].add(worker.totals[group][cycle].sum, worker.totals[group][cycle].squares);
        tester_.test(2 * count, totals);
        cycles_.write(reinterpret_cast<const char *>(&tester_.largest), 4);
        cycles_.write(reinterpret_cast<const char *>(&workers_[0].path[cycle * width]), 4 * width);
        tester_.largest = 0;
        tester_.cycle++;
    }
};

}  // namespace

int bench_read(int address) { return running->read(address); }

void bench_write(int address, int word, int lanes) {
    const Words &bells = running->script->bells;
    if (std::count(bells.begin(), bells.end(), uint32_t(address))) return running->stop(address);
    uint32_t mask = 0;
    for (int lane = 0; lane < 4; lane++) mask |= (lanes >> lane & 1) * 0xFFu << 8 * lane;
    running->write(address, word, mask);
}

int main(int count, char **arguments) {
    if (count == 5) {
        Run run(std::atol(arguments[1]), std::atol(arguments[2]), std::atof(arguments[3]));
        run.run(arguments[4] == std::string{"first"});
    }
    Worker worker;
    for (const Signal &signal : Signals{worker.context, worker.state, STATE_BYTES}.all) std::puts(signal.name.c_str());
}
