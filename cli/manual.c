#include "manual.h"

#include <stdio.h>

static const char *const environment[][2] = {
    {"WEFT_DEVICE", "The default for --device."},
    {"WEFT_BACKENDS", "The backends that may be loaded, with commas, as cuda,cpu."},
    {"WEFT_CACHE_DIR",
     "Where compiled kernels are kept; default: weft in the user's cache folder."},
    {"WEFT_THREADS", "The CPU's threads; default: the cores that the process may use."},
    {"WEFT_CC", "The C compiler for cpu:native; default: cc, gcc or clang."},
    {"WEFT_NVRTC", "The path of NVIDIA's run-time compiler, if it is not found by itself."},
    {"WEFT_TRACE", "A file that gets a trace of every step, which Perfetto opens."},
    {"WEFT_SANITIZE", "With 1, a kernel on the CPU fails at its first race or bad access."},
};

/* As lines that roff cannot take for requests. */
static void print_text(const char *text) {
    bool line_starts = true;
    for (const char *at = text; *at; line_starts = *at++ == '\n') {
        if (line_starts && (*at == '.' || *at == '\''))
            fputs("\\&", stdout);
        if (*at == '\\' || *at == '-' || *at == '\'')
            fputs(*at == '\\' ? "\\e" : *at == '-' ? "\\-" : "\\(aq", stdout);
        else
            putchar(*at);
    }
    if (!line_starts)
        putchar('\n');
}

static void print_item(const char *term, const char *meaning) {
    fputs(".TP\n.B\n", stdout);
    print_text(term);
    print_text(meaning);
}

static void print_as_it_is(const char *text) {
    puts(".PP\n.nf");
    print_text(text);
    puts(".fi");
}

static void print_command(const struct command *command) {
    printf(".SS weft %s\n", command->name);
    print_as_it_is(format_text("weft %s %s", command->name, command->usage));
    print_as_it_is(format_text("%s.\n%s", command->summary, command->details));
    list_options(command, print_item);
    print_as_it_is(format_text("Example: %s", command->example));
}

void print_manual(const struct command *const *commands) {
    printf(".TH WEFT 1 \"\" \"weft %s\"\n"
           ".SH NAME\nweft \\- run WGSL kernels and array formulas on GPUs and CPUs\n"
           ".SH SYNOPSIS\n.B weft\n.I COMMAND\n.RI [ ARGUMENT ]...\n"
           ".SH DESCRIPTION\nWith no \\fB\\-o\\fR, results go to standard output.\n"
           "Progress and messages go to standard error.\n"
           "An output file appears whole or not at all.\n.SH COMMANDS\n",
           weft_version());
    for (const struct command *const *command = commands; *command; command++)
        print_command(*command);
    puts(".SH ENVIRONMENT");
    for (size_t i = 0; i < sizeof environment / sizeof *environment; i++)
        print_item(environment[i][0], environment[i][1]);
    puts(".SH EXIT STATUS\n0 when done, 1 for bad input or a failed run, and 2 for wrong usage.");
}
