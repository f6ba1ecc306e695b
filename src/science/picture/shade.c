/* Light is summed as the squares of sRGB values, which is near enough to linear. Layers are blended
 * as the values themselves, as a viewer blends a transparent picture with its slide. */
#include "science/picture/canvas.h"

/* A key light from the upper left, and a weak one from the lower right. */
static const struct vector key = {-0.42, -0.58, 0.698}, fill = {0.70, 0.38, 0.605};
/* Half way from each to the viewer. */
static const struct vector key_mirror = {-0.228, -0.315, 0.921},
                           fill_mirror = {0.391, 0.212, 0.896};

struct paint {
    struct vector color;
    double alpha;
};

static double positive(double value) {
    return value > 0 ? value : 0;
}

static double squared(double value, int times) {
    while (times--)
        value *= value;
    return value;
}

static double channel(uint32_t color, int shift, double diffuse, double shine) {
    double own = (color >> shift & 0xff) * (1.0 / 255);
    /* Light that has bounced about in the shade keeps a colour's strongest parts. */
    double light = own * own * (diffuse + 0.3 * own * own * positive(1 - diffuse));
    return shine + (1 - shine) * sqrt(MIN(light, 1));
}

static struct paint light_layer(const struct layer *layer, const struct look *look, bool covered) {
    bool inside = layer->material == MATERIAL_INSIDE;
    struct vector normal = vector_scale(vector_unit(VECTOR_AT(layer->normal)), inside ? -1 : 1);
    double grazing = 1 - positive(normal.z);
    double wrapped = positive(0.8 * vector_dot(normal, key) + 0.2);
    double diffuse = 0.14 + 1.0 * wrapped * wrapped + 0.2 * positive(vector_dot(normal, fill));
    diffuse *= 1 - 0.62 * grazing * grazing * grazing;
    double mirrored = positive(vector_dot(normal, key_mirror));
    double shine = 0.62 * squared(mirrored, 7) + 0.13 * squared(mirrored, 4) +
                   0.08 * squared(positive(vector_dot(normal, fill_mirror)), 6);
    /* The inner side of an open surface is matt and pale. */
    if (inside)
        shine = covered ? 0 : 0.3;
    struct vector color = {channel(layer->color, 16, diffuse, shine),
                           channel(layer->color, 8, diffuse, shine),
                           channel(layer->color, 0, diffuse, shine)};
    double haze = look->haze * (look->front - layer->depth);
    color = vector_mix(color, 1 - haze, (struct vector){1, 1, 1}, haze);
    if (layer->material == MATERIAL_SOLID)
        return (struct paint){color, 1};
    /* A shell is thicker where it is seen at a slant. A lobe's far wall hides little. */
    double alpha = look->opacity + (1 - look->opacity) * MAX(grazing * grazing, shine);
    return (struct paint){color, inside && covered ? 0.4 * alpha : alpha};
}

/* The colour comes multiplied by its alpha. */
static struct paint shade_sample(const struct canvas *canvas, const struct look *look,
                                 int64_t sample) {
    struct paint sum = {0};
    for (int i = 0; i < canvas->counts[sample] && sum.alpha < 0.998; i++) {
        struct paint paint = light_layer(canvas_layer(canvas, sample, i), look, i > 0);
        double share = (1 - sum.alpha) * paint.alpha;
        sum = (struct paint){vector_mix(sum.color, 1, paint.color, share), sum.alpha + share};
    }
    return sum;
}

static uint8_t to_byte(double value) {
    return (uint8_t)(255 * MIN(positive(value), 1) + 0.5);
}

/* Whether two samples of a pixel see the same things, with no edge between them. */
static bool look_alike(const struct canvas *canvas, int64_t sample, int64_t other) {
    if (canvas->counts[sample] != canvas->counts[other])
        return false;
    for (int i = 0; i < canvas->counts[sample]; i++) {
        const struct layer *a = canvas_layer(canvas, sample, i),
                           *b = canvas_layer(canvas, other, i);
        struct vector turn = vector_subtract(VECTOR_AT(a->normal), VECTOR_AT(b->normal));
        if (a->color != b->color || a->material != b->material || vector_dot(turn, turn) > 1e-3)
            return false;
    }
    return true;
}

static struct paint shade_pixel(const struct canvas *canvas, const struct look *look,
                                int64_t first) {
    const double weight = 1.0 / (SAMPLES * SAMPLES);
    const int64_t middle = first + SAMPLES / 2 * (canvas->width + 1);
    const struct paint usual = shade_sample(canvas, look, middle);
    struct paint pixel = usual;
    for (int y = 0; y < SAMPLES; y++) {
        for (int x = 0; x < SAMPLES; x++) {
            int64_t sample = first + y * canvas->width + x;
            if (look_alike(canvas, sample, middle))
                continue;
            struct paint own = shade_sample(canvas, look, sample);
            pixel.color =
                vector_mix(pixel.color, 1, vector_subtract(own.color, usual.color), weight);
            pixel.alpha += weight * (own.alpha - usual.alpha);
        }
    }
    return pixel;
}

void canvas_shade(const struct canvas *canvas, const struct look *look, int64_t column, int64_t row,
                  uint8_t rgba[4]) {
    struct paint pixel = shade_pixel(canvas, look, (row * canvas->width + column) * SAMPLES);
    struct vector color =
        look->transparent && pixel.alpha > 0
            ? vector_scale(pixel.color, 1 / pixel.alpha)
            : vector_mix(pixel.color, 1, (struct vector){1, 1, 1}, 1 - pixel.alpha);
    rgba[0] = to_byte(color.x);
    rgba[1] = to_byte(color.y);
    rgba[2] = to_byte(color.z);
    rgba[3] = look->transparent ? to_byte(pixel.alpha) : 255;
}
