/* Doubly linked lists whose links lie inside their items, so that they allocate nothing. */
#ifndef WEFT_BASE_CHAIN_H
#define WEFT_BASE_CHAIN_H

#include <stddef.h>

struct link {
    struct link *previous, *next;
};

/* All zero is empty. */
struct chain {
    struct link *first, *last;
};

/* The item whose `member` is `link`, which is not NULL. */
#define CHAIN_ITEM(link, type, member) ((type *)((char *)(link)-offsetof(type, member)))

static inline void chain_append(struct chain *chain, struct link *link) {
    *link = (struct link){chain->last, NULL};
    *(chain->last ? &chain->last->next : &chain->first) = link;
    chain->last = link;
}

static inline void chain_remove(struct chain *chain, struct link *link) {
    *(link->previous ? &link->previous->next : &chain->first) = link->next;
    *(link->next ? &link->next->previous : &chain->last) = link->previous;
}

#endif
