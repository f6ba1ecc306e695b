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

enum { MAP_SIDE = 64, MAX_MAPPED_VERTICES = 8192 };

/* Which cells of a coarse picture of the scene hold something. */
struct map {
    struct camera camera;
    struct vector centre;
    double reach;
    bool marked[MAP_SIDE][MAP_SIDE];
    double count;
};

static void mark(struct map *map, struct vector point, int radius) {
    struct vector at = camera_turn(&map->camera, vector_subtract(point, map->centre));
    double x = MAP_SIDE * (at.x / map->reach + 1) / 2, y = MAP_SIDE * (at.y / map->reach + 1) / 2;
    if (!(x > 0 && x < MAP_SIDE && y > 0 && y < MAP_SIDE))
        return;
    for (int row = MAX((int)y - radius, 0); row <= MIN((int)y + radius, MAP_SIDE - 1); row++) {
        for (int col = MAX((int)x - radius, 0); col <= MIN((int)x + radius, MAP_SIDE - 1); col++) {
            map->count += !map->marked[row][col];
            map->marked[row][col] = true;
        }
    }
}

/* The area that the surfaces and the atoms cover is largest where they hide each other least. */
static double visibility(const weft_mesh *mesh, const struct molecule_model *molecule,
                         const struct map *empty) {
    struct map lobes = *empty, atoms = *empty;
    for (size_t index = 0; index < mesh->surface_count; index++) {
        const weft_surface *surface = &mesh->surfaces[index];
        for (uint64_t i = 0; i < surface->vertex_count;
             i += surface->vertex_count / MAX_MAPPED_VERTICES + 1)
            mark(&lobes, surface_position(surface, i), 1);
    }
    for (uint32_t i = 0; i < molecule->ball_count; i++)
        mark(&atoms, molecule->solids.items[i].from, 3);
    return (lobes.count + 1) * sqrt(atoms.count + 1);
}

/* Of some views at a slant to the widest side, with a liking for those that are nearly straight. */
static struct camera clearest_view(const weft_mesh *mesh, const struct molecule_model *molecule,
                                   struct map map) {
    static const double tilts[] = {12, -12, 30, -30, 50, -50, 70, -70},
                        turns[] = {12, -12, 28, -28};
    const struct camera straight = map.camera;
    struct camera best = straight;
    double best_score = 0;
    for (size_t i = 0; i < COUNT_OF(tilts) * COUNT_OF(turns); i++) {
        map.camera = straight;
        rotate(&map.camera.up, &map.camera.back, tilts[i % COUNT_OF(tilts)] * degree);
        rotate(&map.camera.back, &map.camera.right, turns[i / COUNT_OF(tilts)] * degree);
        double score =
            visibility(mesh, molecule, &map) * (8 + vector_dot(map.camera.back, straight.back));
        if (score > best_score) {
            best = map.camera;
            best_score = score;
        }
    }
    return best;
}

static double width(const struct spread *spread) {
    return sqrt(spread->rows[0].x + spread->rows[1].y + spread->rows[2].z);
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
    if (!is_nodal_plane(mesh, both.centre, camera.back))
        return clearest_view(
            mesh, molecule,
            (struct map){camera, both.centre, 2.5 * MAX(width(&both), width(&vertices))});
    /* Seen from straight above, one lobe of each pair would hide the other. */
    rotate(&camera.right, &camera.up, 20 * degree);
    rotate(&camera.up, &camera.back, 64 * degree);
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
