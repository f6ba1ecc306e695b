/* A network of two layers that knows exclusive or: compiled once, and run on each pair of bits. */
#include <weft/weft.h>

#include <stdio.h>
#include <stdlib.h>

static const float hidden_weights[2][2] = {{1, 1}, {1, 1}}, hidden_bias[2] = {0, -1};
static const float output_weights[2][2] = {{-8, 8}, {16, -16}}, output_bias[2] = {4, -4};

static void check(weft_status status) {
    if (status != WEFT_OK) {
        fprintf(stderr, "%s\n", weft_last_error());
        exit(EXIT_FAILURE);
    }
}

/* activation(x @ weights + bias) */
static weft_tensor layer(weft_graph *graph, weft_tensor x, const float weights[2][2],
                         const float bias[2], const char *activation) {
    weft_array matrix = weft_array_on_host(WEFT_F32, weights, 4);
    weft_array vector = weft_array_on_host(WEFT_F32, bias, 2);
    weft_tensor w, b, y;
    check(weft_array_set_shape(&matrix, 2, (uint64_t[]){2, 2}));
    check(weft_graph_constant(graph, &matrix, &w));
    check(weft_graph_constant(graph, &vector, &b));
    check(weft_graph_call(graph, "matmul", (weft_tensor[]){x, w}, 2, NULL, &y));
    check(weft_graph_call(graph, "add", (weft_tensor[]){y, b}, 2, NULL, &y));
    check(weft_graph_call(graph, activation, &y, 1, NULL, &y));
    return y;
}

int main(void) {
    weft_graph *graph;
    weft_program *program;
    weft_tensor x;
    check(weft_graph_create(&graph));
    check(weft_graph_input(graph, "bits", WEFT_F32, 1, (uint64_t[]){2}, &x));
    x = layer(graph, x, hidden_weights, hidden_bias, "relu");
    x = layer(graph, x, output_weights, output_bias, "softmax");
    check(weft_graph_output(graph, "odds", x));
    check(weft_graph_compile(graph, NULL, NULL, &program));
    weft_graph_release(graph);

    const weft_program_info *info = weft_program_get_info(program);
    printf("%zu steps on %s\n", info->step_count, weft_device_get_info(info->device)->id);

    int wrong = 0;
    for (int pair = 0; pair < 4; pair++) {
        int a = pair >> 1, b = pair & 1;
        float bits[2] = {(float)a, (float)b}, odds[2] = {0};
        weft_operand input = {"bits", weft_array_on_host(WEFT_F32, bits, 2)};
        weft_operand output = {"odds", weft_array_on_host(WEFT_F32, odds, 2)};
        check(weft_program_run(program, &input, 1, &output, 1));
        printf("%d xor %d is 1 with probability %.4f\n", a, b, (double)odds[1]);
        wrong += !(odds[a ^ b] > 0.99f);
    }
    weft_program_release(program);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
