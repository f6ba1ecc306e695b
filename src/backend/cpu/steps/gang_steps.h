/* The part of steps.h that deals with the gang itself: its inputs, its masks and its end. A mask
 * that is all true or all false is told by its address, and costs no pass over the lanes. */

LANE_INLINE const struct step *give_constant_mask(const struct step *step, struct machine *m,
                                                  bool value) {
    m->regs[step->result].at = value ? m->all_true : m->all_false;
    return step + 1;
}

STEP(step_input) {
    write_u32(claim(m, step->result), splat_u32(m->inputs[step->detail]));
    return step + 1;
}

STEP(step_length) {
    write_u32(claim(m, step->result), splat_u32(m->launch->lengths[step->variable]));
    return step + 1;
}

STEP(step_lanes_below) {
    u32 first = uniform_word(step, m, 0), limit = uniform_word(step, m, 1);
    if (all_below(first, limit, m->lanes))
        return give_constant_mask(step, m, true);
    first -= LANES;
    FILL_RESULT(b32, lanes_below(first += LANES, limit));
    return step + 1;
}

STEP(step_any_lane) {
    OPERAND(mask, 0, b32);
    if (mask.at != m->all_false)
        for (u32 lane = 0; lane < m->lanes; lane += LANES)
            if (any_lane(NEXT(mask, b32)))
                return give_constant_mask(step, m, true);
    return give_constant_mask(step, m, false);
}

STEP(step_and_masks) {
    const char *a = m->regs[step->args[0]].at, *b = m->regs[step->args[1]].at;
    if (!step->varies[0])
        a = peek32(a) ? m->all_true : m->all_false;
    if (!step->varies[1])
        b = peek32(b) ? m->all_true : m->all_false;
    if (a == m->all_false || b == m->all_false)
        return give_constant_mask(step, m, false);
    return a == m->all_true && b == m->all_true ? give_constant_mask(step, m, true)
                                                : step_and_b32(step, m);
}

STEP(step_not_mask) {
    const char *a = m->regs[step->args[0]].at;
    return a == m->all_true || a == m->all_false ? give_constant_mask(step, m, a == m->all_false)
                                                 : step_not_b32(step, m);
}

STEP(step_finish) {
    (void)step, (void)m;
    finish_streams();
    return NULL;
}

static step_function *find_gang_step(struct step_query query) {
    switch (query.op) {
    case IR_INPUT:
        return step_input;
    case IR_LENGTH:
        return step_length;
    case IR_LANES_BELOW:
        return step_lanes_below;
    case IR_ANY_LANE:
        return step_any_lane;
    case IR_AND:
        return query.result == WEFT_BOOL ? step_and_masks : NULL;
    case IR_NOT:
        return query.result == WEFT_BOOL ? step_not_mask : NULL;
    case IR_END:
        return step_finish;
    default:
        return NULL;
    }
}
