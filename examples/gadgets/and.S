/* Two first-order AND gadgets for the Cortex-M4, after Ishai, Sahai and Wagner:
 *
 *     void gadget(uint32_t c[2], const uint32_t a[2], const uint32_t b[2]);
 *
 *     c0 = a0 b0 ^ r        c1 = a1 b1 ^ ((r ^ a0 b1) ^ a1 b0)
 *
 * The mask r comes from a hardware generator. No single value of either gadget depends on a or b.
 */
    .syntax unified
    .thumb
    .text

#define RNG_DATA 0x50060808

/* Passes public words through the latches, the bus and the data of the last store. */
.macro fence
    eor r12, r0, r0
    str r12, [sp]
    ldr r12, [sp]
    eor r12, r0, r0
.endm

/* r3 = a[i] & b[j] */
.macro product i, j
    ldr r3, [r1, #4 * \i]
    ldr r4, [r2, #4 * \j]
    and r3, r3, r4
    fence
    mov r4, #0
.endm

.macro gadget name, clears
    .globl \name
    .type \name, %function
\name:
    push {r3, r4, r5, r6}          // r3 makes room for the fence's word
    movw r5, #:lower16:RNG_DATA
    movt r5, #:upper16:RNG_DATA
    ldr r5, [r5]                   // r

    product 0, 0
    eor r3, r3, r5
    str r3, [r0]                   // c0
    mov r3, #0
    fence

    product 0, 1
    eor r5, r5, r3
.if \clears
    mov r3, #0                     // without this, a1 takes the place of a0 b1 in r3
.endif
    fence

    product 1, 0
    eor r5, r5, r3
    mov r3, #0
    fence

    product 1, 1
    eor r5, r5, r3
    str r5, [r0, #4]               // c1
    mov r3, #0
    mov r5, #0
    fence
    pop {r3, r4, r5, r6}
    bx lr
    .size \name, . - \name
.endm

    gadget sound_and, 1
    gadget flawed_and, 0
