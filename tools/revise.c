/* Simulated annealing over allocated code: it moves lines, swaps operands, and renames registers and slots.
 *
 * The price imitates the clearing that aesgen's emitter would add, and only steers the search. The machine's state
 * is kept for every position, so a move is priced only as far as it changes anything.
 */

#include "oracle.h"

enum { ALU, MOVE, LOAD, STORE };
enum { COMMUTES = 1, TIED = 2, SURE = 4, CARRIES = 8, FIXED = 16, LIVE_OUT = 32 };
enum { JOINT = 1, STORE_OPERAND = 2, MEMORY_OPERANDS = 4, FLAGS = 8, PORTS = 16 };
enum { REGISTERS = 32, INVALID = 1 << 20, DETOUR = 2 };

/* The first `count` are the lines. The rest stand for what each register holds at the start. */
typedef struct {
    int kind, flags, reg, source[2], swapped; /* `source` are lines, and `reg` is written */
    int value, word;                          /* copies have one value; a word is what the oracle knows */
    int overwrites, slot, port[2];            /* `port` are the registers that an immediate names */
    int first_before, before_count;
} line;

typedef struct { int port, kind; } slot; /* those of one kind above 0 may swap */

typedef struct {
    int count, registers, slot_count, rules, two_operands, load, pipelined_load, store;
    int loads, stores, bus, a, b, result; /* the words in these at the start */
    line *lines;
    slot *slots;
    int *names; /* which slot each has become */
    const int *before;
    const int64_t *needs; /* by register, at the end */
    oracle oracle;
} problem;

typedef struct {
    short maker[REGISTERS];
    struct { int a[2], b[2], result[2], stored, memory[4], sign, reads[4], held[2], written, stale_reg, stale; } alu;
    int carry, bus, loads, stores, after_load;
} machine;

static problem p;
static int *order, *position, *prices, *new_prices, *first_user, *users;
static machine *states, *new_states;

static inline int word_in(const machine *m, int r) { return r < 0 || m->maker[r] < 0 ? 0 : p.lines[m->maker[r]].word; }
static inline int stale_in(const machine *m, int r) { return r >= 0 && m->alu.stale_reg == r ? m->alu.stale : 0; }
static inline int holds(const machine *m, int r, int maker) { return m->maker[r] >= 0 && p.lines[m->maker[r]].value == p.lines[maker].value; }
static inline void join(int *latch, int word) { if (word && word != latch[0]) latch[latch[0] != 0] = word; }
static inline void set(int *latch, int word) { latch[0] = word, latch[1] = 0; }

static int clear_latches(machine *m)
{
    memset(&m->alu, 0, sizeof m->alu);
    m->after_load = 0;
    return 1;
}

static void overwrite(machine *m, int r, int maker)
{
    if (p.rules & PORTS) m->alu.stale = word_in(m, r), m->alu.stale_reg = m->alu.stale ? r : 0;
    if (r >= 0) m->maker[r] = maker;
}

static int load_price(machine *m)
{
    const int price = m->after_load ? p.pipelined_load : p.load;
    m->after_load = 1;
    return price;
}

static int read_ports(machine *m, const line *in, int ra, int rb, int a, int b)
{
    const oracle *o = &p.oracle;
    const int pa = ra < 0 ? in->port[0] : ra;
    const int pb = rb >= 0 ? rb : in->kind == LOAD && in->slot >= 0 ? p.slots[p.names[in->slot]].port : in->port[1];
    const int own = in->kind == LOAD && pb == in->reg ? in->word : 0, wa = word_in(m, pa), wb = word_in(m, pb);
    int price = DETOUR * (ra < 0 ? meet(o, LIST(wa), LIST(wb)) : meet(o, LIST(a, b), LIST(wb)));
    if (meet(o, LIST(wa, wb, own), LIST(stale_in(m, pa), stale_in(m, pb)))
        || meet(o, LIST(wa, wb, own, stale_in(m, pa), stale_in(m, pb)), m->alu.reads, 4)
        || (in->kind != LOAD && meet(o, LIST(wa, wb, stale_in(m, pa), stale_in(m, pb)), m->alu.held, 2))
        || (in->reg >= 0 && meet(o, LIST(in->word), LIST(m->alu.written))))
        price += clear_latches(m);
    m->alu.reads[0] = wa, m->alu.reads[1] = wb, m->alu.reads[2] = stale_in(m, pa), m->alu.reads[3] = own ? own : stale_in(m, pb);
    if (in->kind != LOAD) m->alu.held[0] = wb, m->alu.held[1] = stale_in(m, pb);
    if (in->reg >= 0) m->alu.written = in->word;
    return price;
}

static int through_memory_latches(machine *m, int old, int data)
{
    if (!(p.rules & MEMORY_OPERANDS)) return 0;
    const int price = meet(&p.oracle, LIST(old, data), m->alu.memory, 4) ? clear_latches(m) : 0;
    set(m->alu.memory, old), set(m->alu.memory + 2, data);
    return price;
}

static int load(machine *m, const line *in)
{
    const oracle *o = &p.oracle;
    const int clashes = meet(o, LIST(in->word), LIST(word_in(m, in->reg)));
    int price = 0;
    if (meet(o, LIST(in->word), LIST(m->loads)) || meet(o, LIST(in->word), LIST(m->bus)) || (clashes && p.pipelined_load < p.load)) {
        price += through_memory_latches(m, word_in(m, in->reg), 0) + load_price(m);
        memset(m->alu.reads, 0, sizeof m->alu.reads);
        overwrite(m, clashes || !(p.rules & PORTS) ? in->reg : NONE, NONE);
    } else if (clashes) {
        price++, m->after_load = 0;
        overwrite(m, in->reg, NONE);
    }
    m->bus = m->loads = in->word;
    price += through_memory_latches(m, word_in(m, in->reg), in->word);
    return price + load_price(m);
}

static int store(machine *m, const line *in, int data)
{
    const oracle *o = &p.oracle;
    int price = p.store;
    if (meet(o, LIST(data), LIST(m->stores)) || meet(o, LIST(data), LIST(m->bus))) {
        price += p.store + through_memory_latches(m, 0, 0);
        memset(m->alu.reads, 0, sizeof m->alu.reads);
    }
    if (p.rules & STORE_OPERAND && meet(o, LIST(data), LIST(m->alu.a[0], m->alu.a[1], m->alu.b[0], m->alu.b[1])))
        price += clear_latches(m);
    price += through_memory_latches(m, in->overwrites, data);
    m->bus = m->stores = data, m->after_load = 0;
    if (p.rules & STORE_OPERAND) m->alu.stored = data;
    return price;
}

static int blocked(const machine *m, const line *in, int a, int b, int is_pair)
{
    const oracle *o = &p.oracle;
    if (meet(o, LIST(in->word), m->alu.result, 2)) return 1;
    if (!(p.rules & JOINT)) return meet(o, LIST(a), m->alu.a, 2) || ((is_pair || !(in->flags & SURE)) && meet(o, LIST(is_pair ? b : a), m->alu.b, 2));
    return meet(o, LIST(a, b), LIST(m->alu.a[0], m->alu.a[1], m->alu.b[0], m->alu.b[1]))
           || meet(o, LIST(a, b), LIST(m->alu.stored))
           || (p.rules & MEMORY_OPERANDS && meet(o, LIST(a, b), m->alu.memory, 4))
           || (p.rules & FLAGS && in->kind != MOVE && meet(o, LIST(in->word), LIST(m->alu.sign)));
}

static void latch(int *first, int *second, const line *in, int a, int b, int is_pair)
{
    if (!(in->flags & SURE)) join(first, a), join(second, a);
    else set(first, a);
    if (is_pair) set(second, b);
}

/* What must be cleared first. */
static int prepare(machine *m, const line *in, int ra, int rb, int a, int b)
{
    const int clashes = in->reg != ra && in->reg != rb && meet(&p.oracle, LIST(in->word), LIST(word_in(m, in->reg)));
    int price = 0;
    if (p.rules & FLAGS && in->flags & CARRIES && meet(&p.oracle, LIST(a, b), LIST(m->carry))) price += clear_latches(m), m->carry = 0;
    if (blocked(m, in, a, b, rb >= 0)) price += clear_latches(m) + (clashes && p.two_operands);
    else price += clashes;
    if (clashes) overwrite(m, in->reg, NONE);
    return price;
}

static void compute(machine *m, const line *in, int a, int b, int is_pair)
{
    latch(m->alu.a, m->alu.b, in, a, b, is_pair);
    if (p.rules & MEMORY_OPERANDS) latch(m->alu.memory, m->alu.memory + 2, in, a, b, is_pair);
    (in->flags & SURE ? set : join)(m->alu.result, in->word);
    if (is_pair) m->alu.stored = 0;
    if (p.rules & FLAGS && in->kind != MOVE) m->alu.sign = in->word;
    if (p.rules & FLAGS && in->flags & CARRIES && a) m->carry = a;
    m->after_load = 0;
}

static int step(machine *m, int number)
{
    const line *in = &p.lines[number];
    int r[2], price = 0;
    for (int k = 0; k < 2; k++) {
        const int maker = in->source[k ^ in->swapped];
        r[k] = maker < 0 ? NONE : p.lines[maker].reg;
        if (maker >= 0 && (position[maker] > position[number] || !holds(m, r[k], maker))) return INVALID;
    }
    for (int k = 0; k < in->before_count; k++)
        if (position[p.before[in->first_before + k]] > position[number]) return INVALID;
    if ((in->flags & TIED && in->reg != r[0]) || (in->kind == LOAD && in->reg == r[0])) return INVALID;
    if (in->reg >= 0 && holds(m, in->reg, number)) return m->maker[in->reg] = number, 0;
    const int a = word_in(m, r[0]), b = word_in(m, r[1]), is_alu = in->kind < LOAD;
    price += is_alu ? 1 + prepare(m, in, r[0], r[1], a, b) : in->kind == LOAD ? load(m, in) : store(m, in, b);
    if (p.rules & PORTS) price += read_ports(m, in, r[0], r[1], a, b);
    if (is_alu && r[0] >= 0) compute(m, in, a, b, r[1] >= 0);
    else if (is_alu) m->after_load = 0;
    overwrite(m, in->reg, number);
    return price;
}

static int *at_end; /* by register: the line whose value it must hold */

static int end_price(const machine *m)
{
    /* What follows knows these only by their share. */
    const int64_t *owners = p.oracle.owners;
    const int64_t latches = owners[m->alu.a[0]] & owners[m->alu.b[0]] & owners[m->alu.result[0]] & owners[m->alu.stored];
    int price = !latches + !(owners[m->stores] & owners[m->bus]) + !owners[m->loads];
    price += !price && !(latches & owners[m->stores] & owners[m->loads]);
    for (int r = 0; r < p.registers; r++) {
        if (at_end[r] >= 0 && !holds(m, r, at_end[r])) return INVALID;
        price += !(p.oracle.owners[word_in(m, r)] & p.needs[r]) && word_in(m, r);
    }
    return price;
}

/* Prices the code anew after a change in [from, to], and keeps the result if it is no more than `limit` dearer. */
static int accept(int from, int to, double limit)
{
    machine m = states[from];
    int change = 0, at = from;
    for (; at <= p.count && (at <= to || memcmp(&m, &states[at], sizeof m)); at++) {
        new_states[at] = m;
        new_prices[at] = at < p.count ? step(&m, order[at]) : end_price(&m);
        if (new_prices[at] == INVALID || (change += new_prices[at] - prices[at]) > limit + 6) return 0;
    }
    if (change > limit) return 0;
    memcpy(states + from, new_states + from, (at - from) * sizeof m);
    memcpy(prices + from, new_prices + from, (at - from) * sizeof *prices);
    return 1;
}

static int last_use(int maker)
{
    int last = p.lines[maker].flags & LIVE_OUT ? p.count : position[maker];
    for (int k = first_user[maker]; k < first_user[maker + 1]; k++)
        if (position[users[k]] > last) last = position[users[k]];
    return last;
}

static int is_dead(int at, int r) { return states[at].maker[r] < 0 || last_use(states[at].maker[r]) < at; }

/* Turns [from, to) left by `by`. */
static void rotate(int from, int to, int by)
{
    int copy[256];
    memcpy(copy, order + from, (to - from) * sizeof *order);
    for (int k = 0; k < to - from; k++) position[order[from + k] = copy[(k + by) % (to - from)]] = from + k;
}

/* A short run goes elsewhere. One of its lines may take another register there, and one may swap its operands. */
static void try_moving(int at, double limit)
{
    const int length = below(2) ? 1 : 1 + below(4), distance = 1 + below(2 << below(5)), is_later = below(2);
    const int from = is_later ? at : at - distance, to = from + length + distance, by = is_later ? length : distance;
    if (from < 0 || to > p.count) return;
    const int chosen = order[at + below(length)], lands = is_later ? to : from;
    line *in = &p.lines[chosen];
    const line old = *in;
    if (in->reg >= 0 && !(in->flags & (FIXED | TIED)) && below(2))
        for (int tries = 0; tries < 8 && (in->reg = below(p.registers), !is_dead(lands, in->reg)); tries++) {}
    if (in->flags & COMMUTES && !(in->flags & TIED) && !below(4)) in->swapped ^= 1;
    rotate(from, to, by);
    const int end = in->reg == old.reg ? 0 : last_use(chosen);
    if (!accept(from, end > to - 1 ? end : to - 1, limit)) *in = old, rotate(from, to, to - from - by);
}

/* Two registers change roles, over as much code as that takes. */
static void try_renaming(int at, double limit)
{
    enum { MOST = 48 };
    const int x = p.lines[order[at]].reg, y = below(p.registers), touching = p.two_operands || below(2);
    int chain[MOST], count = 0, from = at, to = last_use(order[at]);
    if (x < 0 || x == y) return;
    for (int widened = 1; widened;) {
        widened = 0;
        for (int k = 0; k < 2; k++) {
            const int maker = states[from].maker[k ? x : y], last = maker < 0 ? NONE : last_use(maker);
            const int is_tied = p.lines[order[from]].flags & TIED && p.lines[order[from]].reg == (k ? x : y);
            if (last > from || (last == from && is_tied)) {
                if ((from = position[maker]) < 0) return;
                widened = 1;
                break;
            }
        }
    }
    for (int k = from; k < p.count && (k < to + touching || k <= at); k++) {
        const line *in = &p.lines[order[k]];
        if (in->reg != x && in->reg != y) continue;
        if (in->flags & FIXED || count == MOST) return;
        const int last = last_use(chain[count++] = order[k]);
        if (last > to) to = last;
    }
    for (int k = 0; k < count; k++) p.lines[chain[k]].reg ^= x ^ y;
    if (accept(from, to, limit)) return;
    for (int k = 0; k < count; k++) p.lines[chain[k]].reg ^= x ^ y;
}

static void try_swapping_operands(int at, double limit)
{
    line *in = &p.lines[order[at]];
    if (!(in->flags & COMMUTES) || in->flags & TIED) return;
    in->swapped ^= 1;
    if (!accept(at, at, limit)) in->swapped ^= 1;
}

static void try_swapping_slots(double limit)
{
    const int x = below(p.slot_count), y = below(p.slot_count), old_x = p.names[x], old_y = p.names[y];
    if (p.slots[x].kind <= 0 || p.slots[x].kind != p.slots[y].kind) return;
    p.names[x] = old_y, p.names[y] = old_x;
    if (!accept(0, p.count, limit)) p.names[x] = old_x, p.names[y] = old_y;
}

static void list_users(int makers)
{
    int found = 0;
    for (int maker = 0; maker <= makers; maker++) {
        first_user[maker] = found;
        for (int k = 0; k < p.count; k++)
            if (p.lines[k].source[0] == maker || p.lines[k].source[1] == maker) users[found++] = k;
    }
}

/* Puts the order of the lines in `result`, changes them and the slots' names in place, and gives the price. */
int revise(const problem *given, int *result, long moves, double hot, double cold, uint64_t seed)
{
    p = *given, order = result;
    const int makers = p.count + p.registers;
    int *numbers = calloc(6, (makers + 1) * sizeof *numbers), ends[REGISTERS], price = 0;
    int *const user_list = users = calloc(2 * p.count + 1, sizeof *users);
    position = numbers, prices = position + makers + 1, new_prices = prices + makers + 1, first_user = new_prices + makers + 1;
    states = calloc(2 * (p.count + 1), sizeof *states), new_states = states + p.count + 1, at_end = ends;
    begin(seed);
    list_users(makers);
    for (int r = 0; r < p.registers; r++) states[0].maker[r] = p.count + r, ends[r] = NONE;
    states[0].loads = p.loads, states[0].stores = p.stores, states[0].bus = p.bus;
    states[0].alu.a[0] = p.a, states[0].alu.b[0] = p.b, states[0].alu.result[0] = p.result;
    for (int k = 0; k < makers; k++) {
        position[k] = k < p.count ? order[k] = k : NONE;
        if (p.lines[k].flags & LIVE_OUT) ends[p.lines[k].reg] = k;
    }
    if (!accept(0, p.count, INVALID)) moves = 0, price = NONE;
    for (long move = 0; move < moves; move++) {
        const double limit = tolerance(hot + (cold - hot) * move / moves);
        const int at = below(p.count), kind = below(1024);
        if (kind < 660) try_moving(at, limit);
        else if (kind < 960) try_renaming(at, limit);
        else if (kind < 1022) try_swapping_operands(at, limit);
        else if (p.rules & PORTS && p.slot_count) try_swapping_slots(limit);
    }
    for (int k = 0; k <= p.count; k++) price += prices[k];
    free(numbers), free(user_list), free(states);
    return price;
}
