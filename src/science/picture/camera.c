/* The viewpoint. The principal axes of the atoms give a frame, in which the surfaces decide what
 * the atoms leave open, as for a linear molecule or a ring. */
#include "science/picture/scene.h"

static const double degree = 0.017453292519943295;

/* The mean of some points, and their covariance. */
struct spread {
    struct vector centre;
    struct vector rows[3];
    double count;
};

static void add_point(struct spread *spread, struct vector point) {
    struct vector before = vector_subtract(point, spread->centre);
    spread->centre = vector_mix(spread->centre, 1, before, 1 / ++spread->count);
    struct vector after = vector_subtract(point, spread->centre);
    const double parts[3] = {before.x, before.y, before.z};
    for (int row = 0; row < 3; row++)
        spread->rows[row] =
            vector_mix(spread->rows[row], 1 - 1 / spread->count, after, parts[row] / spread->count);
}

static double covariance(const struct spread *spread, struct vector a, struct vector b) {
    return a.x * vector_dot(spread->rows[0], b) + a.y * vector_dot(spread->rows[1], b) +
           a.z * vector_dot(spread->rows[2], b);
}

/* Turns a towards b, and b with it. */
static void rotate(struct vector *a, struct vector *b, double angle) {
    struct vector turned = vector_mix(*a, cos(angle), *b, sin(angle));
    *b = vector_mix(*a, -sin(angle), *b, cos(angle));
    *a = turned;
}

/* Jacobi's rotations, each of which leaves the wider direction first. */
static struct camera principal_axes(const struct spread *spread) {
    struct vector axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    for (int turn = 0; turn < 30; turn++) {
        struct vector *a = &axes[turn % 3 / 2], *b = &axes[turn % 3 ? 2 : 1];
        double difference = covariance(spread, *a, *a) - covariance(spread, *b, *b);
        rotate(a, b, atan2(2 * covariance(spread, *a, *b), difference) / 2);
    }
    return (struct camera){axes[0], axes[1], axes[2]};
}

/* As it is for pi orbitals. A plane through a blob cuts some twice the root of its triangles. */
static bool is_nodal_plane(const weft_mesh *mesh, struct vector point, struct vector normal) {
    double height = vector_dot(point, normal), cut = 0, above = 0, all = 0;
    for (size_t index = 0; index < mesh->surface_count; index++) {
        const weft_surface *surface = &mesh->surfaces[index];
        for (uint64_t i = 0; i < surface->triangle_count; i++) {
            int count = 0;
            for (int corner = 0; corner < 3; corner++) {
                uint32_t vertex = surface->triangles[3 * i + corner];
                count += vector_dot(surface_position(surface, vertex), normal) > height;
            }
            cut += count % 3 != 0;
            above += count == 3;
            all++;
        }
    }
    return above > 0 && above < all && cut < 0.6 * sqrt(all);
}

/* Positive if the atoms have a long tail in that direction. */
static double skew(const struct molecule_model *molecule, struct vector centre,
                   struct vector direction) {
    double sum = 0;
    for (uint32_t i = 0; i < molecule->ball_count; i++)
        sum +=
            pow(vector_dot(vector_subtract(molecule->solids.items[i].from, centre), direction), 3);
    return sum;
}

static struct camera automatic_camera(const weft_mesh *mesh,
                                      const struct molecule_model *molecule) {
    struct spread atoms = {0}, vertices = {0};
    for (uint32_t i = 0; i < molecule->ball_count; i++)
        add_point(&atoms, molecule->solids.items[i].from);
    for (size_t index = 0; index < mesh->surface_count; index++)
        for (uint64_t i = 0; i < mesh->surfaces[index].vertex_count; i++)
            add_point(&vertices, surface_position(&mesh->surfaces[index], i));
    struct spread both = molecule->ball_count ? atoms : vertices;
    for (int row = 0; row < 3; row++)
        both.rows[row] = vector_mix(both.rows[row], 1, vertices.rows[row], 0.01);
    struct camera camera = principal_axes(&both);
    if (skew(molecule, both.centre, camera.up) < -1e-3)
        rotate(&camera.right, &camera.up, 180 * degree);
    /* Seen from straight above, one lobe of each pair would hide the other. */
    bool is_pi = is_nodal_plane(mesh, both.centre, camera.back);
    rotate(&camera.right, &camera.up, (is_pi ? 20 : 0) * degree);
    rotate(&camera.up, &camera.back, (is_pi ? 66 : -14) * degree);
    rotate(&camera.back, &camera.right, (is_pi ? 0 : 12) * degree);
    return camera;
}

/* The unit vector at right angles to `axis` that is nearest to `wish`, or else to `fallback`. */
static struct vector across(struct vector axis, struct vector wish, struct vector fallback) {
    struct vector rest = vector_mix(wish, 1, axis, -vector_dot(wish, axis));
    return vector_length(rest) > 1e-6 ? vector_unit(rest) : fallback;
}

struct camera choose_camera(const weft_mesh *mesh, const struct molecule_model *molecule,
                            const weft_picture_options *options) {
    struct camera chosen = automatic_camera(mesh, molecule);
    struct vector view = vector_unit(VECTOR_AT(options->view));
    struct vector back = vector_length(view) > 0 ? view : chosen.back;
    struct vector up =
        across(back, vector_unit(VECTOR_AT(options->up)), across(back, chosen.up, chosen.back));
    return (struct camera){vector_cross(up, back), up, back};
}
