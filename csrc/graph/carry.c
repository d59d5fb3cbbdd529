#include "graph/carry.h"

#include "array/views.h"
#include "graph/nodes.h"

gs_status gs_graph_mark_readers(gs_graph *graph, const gs_array *array, bool only_shifted) {
    for (gs_node *node = graph->first; node; node = node->next) {
        gs_array *read;
        GS_TRY(gs_node_memory(&read, node));
        node->is_marked = read && gs_views_may_overlap(array, read) &&
                          !(only_shifted && gs_views_coincide(array, read));
        for (int i = 0; !read && i < 3 && node->key.input[i]; i++)
            node->is_marked |= node->key.input[i]->is_marked;
        gs_array_release(read);
    }
    return GS_OK;
}

gs_status gs_graph_move_leaves(gs_graph *graph, const gs_array *from, gs_array *to) {
    for (gs_node *node = graph->first; node; node = node->next) {
        gs_array *moved = NULL;
        if (node->leaf)
            GS_TRY(gs_view_moved(&moved, node->leaf, from, to));
        if (!moved)
            continue;
        for (gs_node *user = node; user; user = user->next)
            user->anchor = user->anchor == node->leaf ? moved : user->anchor;
        gs_array_release(node->leaf);
        node->leaf = moved;
    }
    return GS_OK;
}

static gs_node *carry_node(gs_graph *to, const gs_node *node) {
    if (node->materialized)
        return gs_graph_leaf(to, node->materialized);
    gs_node draft;
    memcpy(&draft, node, offsetof(gs_node, anchor));
    for (int i = 0; i < 3 && node->key.input[i]; i++)
        draft.key.input[i] = node->key.input[i]->successor;
    return node->index ? gs_graph_index(to, draft.key.input[0], node->index)
                       : gs_graph_intern(to, &draft);
}

gs_status gs_graph_carry(gs_graph *to, gs_graph *from) {
    for (gs_node *node = from->last; node; node = node->previous)
        for (int i = 0; node->is_marked && !node->materialized && i < 3 && node->key.input[i]; i++)
            node->key.input[i]->is_marked = true;
    for (gs_node *node = from->first; node; node = node->next)
        if (node->is_marked && !(node->successor = carry_node(to, node)))
            return to->status;
    return GS_OK;
}
