#include "symbols/cfi.h"

#include <dwarf.h>

enum {
    MAX_OPERATIONS = 32,
    MAX_OPERANDS = 16,
};

struct operation {
    uint8_t code; /* DW_OP_... */
    uint64_t first, second;
};

struct expression {
    const struct operation *operations;
    size_t count;
};

/* Registers with no rule keep their values. libdw cannot be asked which of those the ABI leaves undefined. */
struct cfi_rules {
    struct expression frame_address;
    struct register_rule {
        unsigned number;
        bool is_value; /* The expression gives the value; otherwise where it was saved. */
        struct expression expression;
    } * rules;
    size_t rule_count;
    unsigned return_register;
    bool is_outermost, is_signal_frame;
};

struct cfi {
    struct binary *binary;
    Dwarf_CFI *eh_frame;
    bool has_debug_frame;
    struct map found; /* Address to `struct cfi_rules *`, which may be NULL. */
    struct arena arena;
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
    arena_free(&cfi->arena);
    free(cfi);
}

/* One that is too long becomes empty, which fails when it is evaluated. */
static struct expression keep_expression(struct cfi *cfi, const Dwarf_Op *source, size_t count)
{
    if (!count || count > MAX_OPERATIONS)
        return (struct expression){0};
    struct operation *operations = arena_alloc(&cfi->arena, count * sizeof *operations);
    for (size_t i = 0; i < count; i++)
        operations[i] = (struct operation){source[i].atom, source[i].number, source[i].number2};
    return (struct expression){operations, count};
}

static const struct cfi_rules *keep_rules(struct cfi *cfi, Dwarf_Frame *frame)
{
    bool is_signal_frame;
    int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
    Dwarf_Op *operations, room[3];
    size_t count;
    if (return_register < 0 || return_register >= MAX_REGISTERS || dwarf_frame_cfa(frame, &operations, &count) != 0)
        return NULL;
    struct cfi_rules *rules = ARENA_NEW(&cfi->arena, struct cfi_rules);
    rules->frame_address = keep_expression(cfi, operations, count);
    rules->return_register = (unsigned)return_register;
    rules->is_signal_frame = is_signal_frame;

    struct register_rule listed[MAX_REGISTERS];
    for (unsigned number = 0; number < MAX_REGISTERS; number++) {
        if (dwarf_frame_register(frame, (int)number, room, &operations, &count) != 0)
            continue;
        /* With no operations, libdw gives `room` for "undefined" and NULL for "the same value". */
        if (!count) {
            rules->is_outermost |= number == rules->return_register && operations;
            continue;
        }
        uint8_t last = operations[count - 1].atom;
        listed[rules->rule_count++] = (struct register_rule){number, last == DW_OP_stack_value || last == DW_OP_regx,
                                                             keep_expression(cfi, operations, count)};
    }
    size_t size = rules->rule_count * sizeof *listed;
    rules->rules = size ? memcpy(arena_alloc(&cfi->arena, size), listed, size) : NULL;
    return rules;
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
    uint64_t operands[MAX_OPERANDS];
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

static bool combine(uint8_t code, uint64_t a, uint64_t b, uint64_t *result)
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

static enum step evaluate(struct evaluator *evaluator, struct expression expression, uint64_t *value)
{
    evaluator->depth = 0;
    evaluator->result = STEP_DONE;
    for (size_t i = 0; i < expression.count && evaluator->result == STEP_DONE; i++)
        execute(evaluator, &expression.operations[i]);
    if (evaluator->result == STEP_DONE)
        *value = pop(evaluator);
    return evaluator->result;
}

enum step cfi_step(const struct cfi_rules *rules, const struct stack_copy *stack, struct registers *registers)
{
    if (rules->is_outermost)
        return STEP_OUTERMOST;
    const struct registers callee = *registers;
    struct evaluator evaluator = {.stack = stack, .registers = &callee};
    enum step step = evaluate(&evaluator, rules->frame_address, &evaluator.frame_address);
    if (step != STEP_DONE)
        return step;
    register_set(registers, stack->sp, evaluator.frame_address);

    for (size_t i = 0; i < rules->rule_count; i++) {
        const struct register_rule *rule = &rules->rules[i];
        uint64_t value = 0;
        step = evaluate(&evaluator, rule->expression, &value);
        /* In an epilogue the rules still point at what has been popped, and is back in its register. */
        if (step == STEP_DONE && !rule->is_value && value < stack->start && rule->number != rules->return_register)
            continue;
        if (step == STEP_DONE && !rule->is_value)
            step = stack_read(stack, value, &value);

        if (step == STEP_DONE)
            register_set(registers, rule->number, value);
        else if (rule->number == rules->return_register)
            return step;
        else
            registers->known &= ~(1U << rule->number);
    }
    registers->pc = registers->values[rules->return_register];
    return register_is_known(registers, rules->return_register) ? STEP_DONE : STEP_NO_RULE;
}
