#include "manual.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

static const struct command *const commands[] = {
    &devices_command, &eval_command,    &orbital_command, &isosurface_command, &pairs_command,
    &check_command,   &compile_command, &run_command,     &profile_command,    NULL,
};

static void print_help(void) {
    puts("usage: weft COMMAND [ARGUMENT]...\n\n"
         "Runs WGSL kernels and array formulas on GPUs and CPUs.\n\ncommands:");
    for (const struct command *const *command = commands; *command; command++)
        printf("  %-10s %s\n", (*command)->name, (*command)->summary);
    puts("\nexamples:");
    for (const struct command *const *command = commands; *command; command++)
        printf("  %s\n", (*command)->example);
    puts("\n'weft COMMAND --help' describes a command, and 'weft --version' prints the version.\n"
         "The exit status is 0 when done, 1 for bad input or a failed run, and 2 for wrong usage.");
}

static const struct command *find_command(const char *name) {
    const char *ending = suggest(suggest("", name, "--help"), name, "--version");
    for (const struct command *const *command = commands; *command; command++) {
        if (!strcmp(name, (*command)->name))
            return *command;
        ending = suggest(ending, name, (*command)->name);
    }
    fail_usage("there is no command '%s'%s", name, ending);
}

static void run(const struct command *command, int count, char **words) {
    set_usage_command(command->name);
    struct arguments arguments = parse_arguments(command, count, words);
    if (option_value(&arguments, OPTION_HELP))
        print_command_help(command);
    else
        command->run(&arguments);
}

int main(int argc, char **argv) {
    /* A write past the file size limit then fails like any other, and leaves nothing behind. */
    signal(SIGXFSZ, SIG_IGN);
    if (argc < 2)
        fail_usage("a command is needed");
    bool help = !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help");
    if (help && argc > 2)
        print_command_help(find_command(argv[2]));
    else if (help)
        print_help();
    else if (!strcmp(argv[1], "--manual"))
        print_manual(commands);
    else if (!strcmp(argv[1], "--version"))
        printf("weft %s\n", weft_version());
    else
        run(find_command(argv[1]), argc - 2, argv + 2);
    flush_output();
    return 0;
}
