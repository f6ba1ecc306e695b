/* Expression -> text. A term that is shared or long gets a private name, so the text grows only as
 * the graph does. */
#include "base/text.h"
#include "formula/keywords.h"
#include "formula/parser.h"

#include <inttypes.h>
#include <math.h>

enum { LONGEST_INLINE = 120 };

struct phrase {
    const char *text;
    bool is_operation; /* so that an operator needs parentheses around it */
    uint32_t uses;
};

struct printer {
    struct text text;
    const struct expression *expression;
    struct phrase *phrases; /* for each node */
    uint32_t private_names;
};

static const char *quote(struct arena *arena, const char *name) {
    if (formula_name_is_bare(name))
        return name;
    struct text text = {.arena = arena};
    for (const char *at = name; *at; at++)
        text_format(&text, "%c%s", *at, *at == '`' ? "`" : "");
    return arena_format(arena, "`%s`", text_string(&text));
}

static const char *literal(struct arena *arena, struct number number) {
    if (number.kind == NUMBER_BOOL)
        return number.integer ? "True" : "False";
    if (isinf(number_to_real(number)))
        return "1e999";
    struct number_text digits = number_to_text(number);
    bool needs_point = number.kind == NUMBER_REAL && !strpbrk(digits.string, ".e");
    return arena_format(arena, "%s%s", digits.string, needs_point ? ".0" : "");
}

static const char *enclosed(const struct printer *printer, uint32_t id) {
    struct phrase phrase = printer->phrases[id];
    return phrase.is_operation ? arena_format(printer->text.arena, "(%s)", phrase.text)
                               : phrase.text;
}

static const char *call(const struct printer *printer, const struct node *node) {
    struct text text = {.arena = printer->text.arena};
    text_put(&text, node_function(node));
    for (unsigned i = 0; i < op_arity(node->op); i++)
        text_format(&text, "%s%s", i ? ", " : "(", printer->phrases[node->operands[i]].text);
    weft_call_options options = node_options(node);
    for (const struct keyword *keyword = keywords; keyword < keywords + KEYWORD_COUNT; keyword++) {
        int32_t value;
        if (!keyword_get(keyword, &options, &value))
            continue;
        if (keyword->option == OPTION_KEEPDIMS)
            text_format(&text, ", %s=True", keyword->name);
        else
            text_format(&text, ", %s=%" PRId32, keyword->name, value);
    }
    text_put(&text, ")");
    return text_string(&text);
}

static struct phrase phrase_of(const struct printer *printer, const struct node *node) {
    struct arena *arena = printer->text.arena;
    const char *symbol = operator_symbol(node->op);
    if (!op_arity(node->op))
        return (struct phrase){literal(arena, number_from_literal(node))};
    if (!symbol)
        return (struct phrase){call(printer, node)};
    const char *first = enclosed(printer, node->operands[0]);
    if (op_arity(node->op) == 1)
        return (struct phrase){arena_format(arena, "%s%s%s", symbol, symbol[1] ? " " : "", first),
                               true};
    return (struct phrase){
        arena_format(arena, "%s %s %s", first, symbol, enclosed(printer, node->operands[1])), true};
}

static struct phrase name_privately(struct printer *printer, const char *text) {
    const struct expression *expression = printer->expression;
    const char *name;
    do
        name = arena_format(printer->text.arena, "_%" PRIu32, ++printer->private_names);
    while (expression_find_input(expression, name, strlen(name)) < expression->inputs.count);
    text_format(&printer->text, "%s = %s\n", name, text);
    return (struct phrase){name};
}

static struct phrase print_node(struct printer *printer, uint32_t id) {
    const struct expression *expression = printer->expression;
    const struct node *node = dag_node(&expression->dag, id);
    if (node->op == OP_INPUT) {
        const char *name = expression->inputs.items[node->payload].info.name;
        const char *text = quote(printer->text.arena, name);
        bool hidden_later = expression_find_output(expression, name) < expression->value;
        return hidden_later ? name_privately(printer, text) : (struct phrase){text};
    }
    struct phrase phrase = phrase_of(printer, node);
    bool shared = printer->phrases[id].uses > 1 && op_arity(node->op);
    return shared || strlen(phrase.text) > LONGEST_INLINE ? name_privately(printer, phrase.text)
                                                          : phrase;
}

static void count_uses(struct printer *printer) {
    const struct expression *expression = printer->expression;
    LIST_FOR (i, &expression->outputs)
        printer->phrases[expression->outputs.items[i].node].uses++;
    for (uint32_t id = expression->dag.nodes.count; id--;) {
        const struct node *node = dag_node(&expression->dag, id);
        for (unsigned i = 0; printer->phrases[id].uses && i < op_arity(node->op); i++)
            printer->phrases[node->operands[i]].uses++;
    }
}

const char *expression_to_text(struct arena *arena, const struct expression *expression) {
    struct printer printer = {{.arena = arena},
                              expression,
                              ARENA_ARRAY(arena, struct phrase, expression->dag.nodes.count)};
    count_uses(&printer);
    LIST_FOR (id, &expression->dag.nodes)
        if (printer.phrases[id].uses)
            printer.phrases[id] = print_node(&printer, id);
    LIST_FOR (i, &expression->outputs) {
        struct expression_output output = expression->outputs.items[i];
        if (output.info.name)
            text_format(&printer.text, "%s = ", quote(arena, output.info.name));
        text_format(&printer.text, "%s%s", printer.phrases[output.node].text,
                    i == expression->value ? "" : "\n");
    }
    return text_string(&printer.text);
}
