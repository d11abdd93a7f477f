#include "symbols/cfi.h"

#include "base/interner.h"

#include <dwarf.h>

enum {
    MAX_OPERATIONS = 32,
    MAX_OPERANDS = 16,
    FRAME_ADDRESS = MAX_REGISTERS,
    NO_BASE, /* An expression with this base cannot be evaluated. */
};

struct operation {
    uint64_t code; /* DW_OP_... */
    uint64_t first, second;
};

/* Nearly every rule is an offset from a register or from the frame's address. Only the others have a program. */
struct expression {
    uint32_t program_size; /* How many operations; 0 if it has no program. */
    uint32_t base;         /* A register, or FRAME_ADDRESS. */
    uint64_t operand;      /* The offset, or the address of the program. */
};

struct register_rule {
    struct expression expression;
    uint32_t number;
    uint32_t is_value; /* The expression gives the value; otherwise where it was saved. */
};

/*
 * Registers with no rule keep their values: libdw cannot be asked which of those the ABI leaves undefined.
 * Thousands of addresses share a few dozen of these, so they are interned, up to their last rule. They have no padding.
 */
struct cfi_rules {
    struct expression frame_address;
    uint16_t return_register, is_outermost, is_signal_frame, rule_count;
    struct register_rule rules[];
};

struct cfi {
    struct binary *binary;
    Dwarf_CFI *eh_frame;
    bool has_debug_frame;
    struct map found; /* Address to `struct cfi_rules *`, which may be NULL. */
    struct interner rules, programs;
};

static bool has_debug_frame(const struct elf_file *file)
{
    return file && (elf_file_section(file, ".debug_frame", NULL) || elf_file_section(file, ".zdebug_frame", NULL));
}

struct cfi *cfi_create(struct binary *binary)
{
    struct cfi *cfi = NEW(struct cfi);
    cfi->binary = binary;
    cfi->eh_frame = binary->code ? dwarf_getcfi_elf(binary->code->elf) : NULL;
    cfi->has_debug_frame = has_debug_frame(binary->code) || has_debug_frame(binary->debug);
    return cfi;
}

void cfi_destroy(struct cfi *cfi)
{
    if (!cfi)
        return;
    if (cfi->eh_frame)
        dwarf_cfi_end(cfi->eh_frame);
    map_free(&cfi->found);
    interner_free(&cfi->rules);
    interner_free(&cfi->programs);
    free(cfi);
}

static struct expression keep_expression(struct cfi *cfi, const Dwarf_Op *source, size_t count)
{
    if (count && source[count - 1].atom == DW_OP_stack_value)
        count--;
    if (!count || count > MAX_OPERATIONS)
        return (struct expression){.base = NO_BASE};
    if (count == 1 && source[0].atom == DW_OP_bregx && source[0].number < MAX_REGISTERS)
        return (struct expression){.base = (uint32_t)source[0].number, .operand = source[0].number2};
    if (source[0].atom == DW_OP_call_frame_cfa && (count == 1 || (count == 2 && source[1].atom == DW_OP_plus_uconst)))
        return (struct expression){.base = FRAME_ADDRESS, .operand = count == 2 ? source[1].number : 0};

    struct operation program[MAX_OPERATIONS];
    for (size_t i = 0; i < count; i++)
        program[i] = (struct operation){source[i].atom, source[i].number, source[i].number2};
    uint32_t number = interner_add(&cfi->programs, str_of(program, count * sizeof *program), NULL);
    return (struct expression){.program_size = (uint32_t)count,
                               .operand = (uintptr_t)interner_key(&cfi->programs, number).data};
}

static const struct cfi_rules *keep_rules(struct cfi *cfi, Dwarf_Frame *frame)
{
    bool is_signal_frame;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
    Dwarf_Op *operations, room[3];
    size_t count;
    if (return_register < 0 || return_register >= MAX_REGISTERS || dwarf_frame_cfa(frame, &operations, &count) != 0)
        return NULL;
    AUTO_FREE struct cfi_rules *rules = xmalloc(sizeof *rules + MAX_REGISTERS * sizeof *rules->rules);
    *rules = (struct cfi_rules){.frame_address = keep_expression(cfi, operations, count),
                                .return_register = (uint16_t)return_register,
                                .is_signal_frame = is_signal_frame};

    for (unsigned number = 0; number < MAX_REGISTERS; number++) {
        if (dwarf_frame_register(frame, (int)number, room, &operations, &count) != 0)
            continue;
        /* With no operations, libdw gives `room` for "undefined" and NULL for "the same value". */
        if (!count) {
            if (number == rules->return_register && operations)
                rules->is_outermost = true;
            continue;
        }
        uint8_t last = operations[count - 1].atom;
        rules->rules[rules->rule_count++] = (struct register_rule){keep_expression(cfi, operations, count), number,
                                                                   last == DW_OP_stack_value || last == DW_OP_regx};
    }
    struct str key = str_of(rules, sizeof *rules + rules->rule_count * sizeof *rules->rules);
    return (const void *)interner_key(&cfi->rules, interner_add(&cfi->rules, key, NULL)).data;
}

static const struct cfi_rules *read_rules(struct cfi *cfi, Dwarf_CFI *section, uint64_t address)
{
    Dwarf_Frame *frame;
    if (dwarf_cfi_addrframe(section, address, &frame) != 0)
        return NULL;
    const struct cfi_rules *rules = keep_rules(cfi, frame);
    free(frame);
    return rules;
}

const struct cfi_rules *cfi_find(struct cfi *cfi, uint64_t address)
{
    int64_t known = map_get(&cfi->found, address);
    if (known != NONE)
        return (const struct cfi_rules *)(intptr_t)known;

    const struct cfi_rules *rules = read_rules(cfi, cfi->eh_frame, address);
    if (!rules && cfi->has_debug_frame)
        rules = read_rules(cfi, dwarf_getcfi(binary_dwarf(cfi->binary)), address);
    map_set(&cfi->found, address, (intptr_t)rules);
    return rules;
}

bool cfi_is_signal_frame(const struct cfi_rules *rules)
{
    return rules->is_signal_frame;
}

/* The stack machine of DWARF expressions, as far as compilers and libraries use it to describe frames. */
struct evaluator {
    const struct stack_copy *stack;
    const struct registers *registers;
    uint64_t frame_address;
    uint64_t *operands; /* Room for MAX_OPERANDS. */
    size_t depth;
    enum step result;
};

static void push(struct evaluator *evaluator, uint64_t value)
{
    if (evaluator->depth < MAX_OPERANDS)
        evaluator->operands[evaluator->depth++] = stack_word(evaluator->stack, value);
    else
        evaluator->result = STEP_NO_RULE;
}

static uint64_t pop(struct evaluator *evaluator)
{
    if (evaluator->depth)
        return evaluator->operands[--evaluator->depth];
    evaluator->result = STEP_NO_RULE;
    return 0;
}

static void push_register(struct evaluator *evaluator, uint64_t number, uint64_t offset)
{
    if (register_is_known(evaluator->registers, number))
        push(evaluator, evaluator->registers->values[number] + offset);
    else
        evaluator->result = STEP_NO_RULE;
}

static bool combine(uint64_t code, uint64_t a, uint64_t b, uint64_t *result)
{
    const struct {
        uint8_t code;
        uint64_t result;
    } operators[] = {
        {DW_OP_plus, a + b},
        {DW_OP_minus, a - b},
        {DW_OP_mul, a * b},
        {DW_OP_and, a & b},
        {DW_OP_or, a | b},
        {DW_OP_xor, a ^ b},
        {DW_OP_shl, b < 64 ? a << b : 0},
        {DW_OP_shr, b < 64 ? a >> b : 0},
        {DW_OP_eq, a == b},
        {DW_OP_ne, a != b},
        {DW_OP_ge, (int64_t)a >= (int64_t)b},
        {DW_OP_gt, (int64_t)a > (int64_t)b},
        {DW_OP_le, (int64_t)a <= (int64_t)b},
        {DW_OP_lt, (int64_t)a < (int64_t)b},
    };
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (operators[i].code == code) {
            *result = operators[i].result;
            return true;
        }
    }
    return false;
}

static void execute(struct evaluator *evaluator, const struct operation *operation)
{
    uint64_t value = 0;
    switch (operation->code) {
    case DW_OP_call_frame_cfa:
        push(evaluator, evaluator->frame_address);
        break;
    case DW_OP_plus_uconst:
        push(evaluator, pop(evaluator) + operation->first);
        break;
    case DW_OP_bregx:
        push_register(evaluator, operation->first, operation->second);
        break;
    case DW_OP_breg0 ... DW_OP_breg31:
        push_register(evaluator, operation->code - DW_OP_breg0, operation->first);
        break;
    case DW_OP_regx:
        push_register(evaluator, operation->first, 0);
        break;
    case DW_OP_lit0 ... DW_OP_lit31:
        push(evaluator, operation->code - DW_OP_lit0);
        break;
    case DW_OP_const1u ... DW_OP_consts:
        push(evaluator, operation->first);
        break;
    case DW_OP_deref:
        evaluator->result = stack_read(evaluator->stack, pop(evaluator), &value);
        push(evaluator, value);
        break;
    case DW_OP_dup:
        value = pop(evaluator);
        push(evaluator, value);
        push(evaluator, value);
        break;
    case DW_OP_drop:
        pop(evaluator);
        break;
    case DW_OP_nop:
    case DW_OP_stack_value:
        break;
    default:
        value = pop(evaluator);
        if (combine(operation->code, pop(evaluator), value, &value))
            push(evaluator, value);
        else
            evaluator->result = STEP_NO_RULE;
    }
}

static enum step run_program(struct evaluator evaluator, struct expression expression, uint64_t *value)
{
    const struct operation *program = (const void *)(uintptr_t)expression.operand;
    uint64_t operands[MAX_OPERANDS];
    evaluator.operands = operands;
    for (size_t i = 0; i < expression.program_size && evaluator.result == STEP_DONE; i++)
        execute(&evaluator, &program[i]);
    if (evaluator.result == STEP_DONE)
        *value = pop(&evaluator);
    return evaluator.result;
}

static inline enum step evaluate(const struct evaluator *evaluator, struct expression expression, uint64_t *value)
{
    if (UNLIKELY(expression.program_size))
        return run_program(*evaluator, expression, value);
    if (expression.base != FRAME_ADDRESS && !register_is_known(evaluator->registers, expression.base))
        return STEP_NO_RULE;
    uint64_t base =
        expression.base == FRAME_ADDRESS ? evaluator->frame_address : evaluator->registers->values[expression.base];
    *value = stack_word(evaluator->stack, base + expression.operand);
    return STEP_DONE;
}

enum step cfi_step(const struct cfi_rules *rules, const struct stack_copy *stack, struct registers *registers)
{
    if (rules->is_outermost)
        return STEP_OUTERMOST;
    struct evaluator evaluator = {.stack = stack, .registers = registers};
    enum step step = evaluate(&evaluator, rules->frame_address, &evaluator.frame_address);
    if (step != STEP_DONE)
        return step;

    /* Every rule reads the callee's registers, so none may change until all have been followed. */
    uint64_t values[MAX_REGISTERS];
    uint32_t restored = 0, lost = 0;
    for (size_t i = 0; i < rules->rule_count; i++) {
        const struct register_rule *rule = &rules->rules[i];
        uint64_t *value = &values[rule->number];
        step = evaluate(&evaluator, rule->expression, value);
        if (step == STEP_DONE && !rule->is_value)
            step = stack_read(stack, *value, value);

        if (step == STEP_DONE)
            restored |= 1U << rule->number;
        else if (rule->number == rules->return_register)
            return step;
        else if (step != STEP_BAD_MEMORY) /* In an epilogue the rules still point at what has been popped. */
            lost |= 1U << rule->number;
    }

    register_set(registers, stack->sp, evaluator.frame_address);
    registers->known = (registers->known | restored) & ~lost;
    for (; restored; restored &= restored - 1)
        registers->values[__builtin_ctz(restored)] = values[__builtin_ctz(restored)];
    registers->pc = registers->values[rules->return_register];
    return register_is_known(registers, rules->return_register) ? STEP_DONE : STEP_NO_RULE;
}
