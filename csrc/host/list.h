/* An intrusive circular list: each link is a member of its item. A link that is in no list
 * points to itself. */
#pragma once

#include "core/base.h"

typedef struct gs_list {
    struct gs_list *previous, *next;
} gs_list;

GS_INLINE void gs_list_init(gs_list *link) { link->previous = link->next = link; }

GS_INLINE void gs_list_remove(gs_list *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
    gs_list_init(link);
}

GS_INLINE void gs_list_append(gs_list *list, gs_list *link) {
    *link = (gs_list){list->previous, list};
    list->previous->next = link;
    list->previous = link;
}

/* Returns the item after `link`, or NULL at the end. An item's link is `offset` bytes into it. */
GS_INLINE void *gs_list_after(const gs_list *list, const gs_list *link, size_t offset) {
    return link->next == list ? NULL : (char *)link->next - offset;
}
#define GS_LIST_FIRST(Type, list, member) \
    ((Type *)gs_list_after(list, list, offsetof(Type, member)))

/* Loops over a list. The loop's body must leave the current item in the list. */
#define GS_FOR_EACH(Type, item, list, member)                  \
    for (Type *item = GS_LIST_FIRST(Type, list, member); item; \
         item = gs_list_after(list, &(item)->member, offsetof(Type, member)))
