/* Learns rows of ADC codes through the core, classifies them, and reads back what it has learnt.
 * Every answer goes to the console. It runs on a VexRiscv, with no library and no floating point. */
#define LEARNER_CODES_ONLY
#include "learner.h"

#define CORE ((volatile void *)LEARNER_BASE)
#define CONSOLE ((volatile int32_t *)CONSOLE_BASE) /* a word to print, and then one that stops the simulation */
#define ROWS (sizeof rows / sizeof *rows)

static const struct {
    int32_t codes[LEARNER_INPUTS];
    int label;
} rows[] = {
#include "rows.inc"
};

static volatile int answer;

__attribute__((interrupt, aligned(4))) static void on_result(void)
{
    learner_result result;
    answer = learner_receive(CORE, &result) ? -1 : (int)result.predicted;
}

/* Send a row, and leave its result to the interrupt handler. */
static int classify_by_interrupt(const int32_t *codes)
{
    answer = -2;
    __asm__ volatile("csrw mtvec, %0" : : "r"(on_result));
    __asm__ volatile("csrw 0xBC0, %0" : : "r"(1u << LEARNER_INTERRUPT)); /* VexRiscv's mask of interrupts */
    __asm__ volatile("csrs mie, %0" : : "r"(1u << 11));                  /* external interrupts */
    __asm__ volatile("csrsi mstatus, 8");
    learner_interrupt_on(CORE, LEARNER_FLAGS_RESULT);
    if (learner_send_codes(CORE, codes, LEARNER_INFER, 0)) return -1;
    while (answer == -2) continue;
    learner_interrupt_on(CORE, 0);
    return answer;
}

/* As an ADC's driver would: the codes are in RAM before the core is asked. The console then starts the clock. */
static void sample(int32_t *codes, size_t row)
{
    for (size_t input = 0; input < LEARNER_INPUTS; input++) ((volatile int32_t *)codes)[input] = rows[row].codes[input];
    CONSOLE[0] = 0;
    __asm__ volatile("" : : "r"(codes) : "memory");
}

void run(void)
{
    int32_t codes[LEARNER_INPUTS], words[LEARNER_MODEL_WORDS];
    if (!learner_probe(CORE) && !learner_recover(CORE)) {
        for (size_t row = 0; row < ROWS; row++) {
            sample(codes, row);
            CONSOLE[0] = learner_learn_codes(CORE, codes, rows[row].label, 0);
        }
        for (size_t row = 0; row < ROWS; row++) {
            sample(codes, row);
            CONSOLE[0] = learner_classify_codes(CORE, codes, 0);
        }
        CONSOLE[0] = classify_by_interrupt(rows[0].codes);
        learner_read_model(CORE, words);
        for (size_t word = 0; word < LEARNER_MODEL_WORDS; word++) CONSOLE[0] = words[word];
    }
    for (;;) CONSOLE[1] = 1;
}

__attribute__((naked, section(".text.start"))) void start(void)
{
    __asm__("la sp, stack_top; j run");
}
