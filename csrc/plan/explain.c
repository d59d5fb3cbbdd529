/* Walks a pass's actions as the executor would, but only counts bytes and lists launches. */
#include "plan/explain.h"

#include "plan/piece.h"

static gs_status explain_pieces(const gs_pipeline *pipeline, gs_work_item whole,
                                gs_traffic *traffic, gs_launch_list *launches) {
    char *anywhere = (char *)GS_FIRST_PLANNED_ADDRESS;
    whole.channel = &(gs_channel){.workspace_bytes = pipeline->workspace_bytes};
    for (int64_t number = 0; number < gs_tiling_jobs(&pipeline->tiling); number++) {
        const gs_job job = gs_tiling_job(&pipeline->tiling, number);
        for (int64_t level = job.first; level < job.stop; level++) {
            GS_TRY(gs_monitor_check(whole.call->monitor));
            gs_piece piece;
            gs_piece_work_items items;
            gs_piece_cut(&piece, &items, pipeline, &whole, job, level,
                         (gs_piece_memory){anywhere, anywhere, anywhere});
            traffic->pieces++;
            traffic->bytes_uploaded += piece.input_bytes;
            traffic->bytes_downloaded += piece.total_bytes - piece.input_bytes;
            for (const gs_span *s = piece.span; s < piece.span + piece.spans; s++)
                if (s->is_direct)
                    traffic->bytes_direct += s->bytes * s->count;
            for (int i = 0; i < items.count; i++)
                GS_TRY(whole.device->backend->describe(&items.item[i], launches));
        }
    }
    return GS_OK;
}

gs_status gs_explain_pass(const gs_pass *pass, const gs_call *call, gs_traffic *traffic,
                          gs_launch_list *launches) {
    const gs_call movement_call = gs_call_for_data_movement(call);
    for (const gs_action *action = pass->first; action; action = action->next) {
        const gs_work_item item =
            gs_action_work_item(action, action->is_data_movement ? &movement_call : call);
        switch (action->kind) {
        case GS_ACTION_ALLOCATE:
        case GS_ACTION_RELEASE: break;
        case GS_ACTION_SEND: traffic->bytes_between_gpus += action->send.bytes; break;
        case GS_ACTION_WRITE: traffic->bytes_uploaded += action->send.bytes; break;
        case GS_ACTION_PERFORM:
            traffic->pieces++;
            GS_TRY(action->device->backend->perform(action->device, action->library_op, call,
                                                    launches));
            break;
        case GS_ACTION_PIPELINE:
            GS_TRY(explain_pieces(action->pipeline, item, traffic, launches));
            break;
        case GS_ACTION_RUN:
            if (!item.partials && (!action->is_data_movement || pass->kind == GS_PASS_COPY))
                traffic->pieces++;
            GS_TRY(action->device->backend->describe(&item, launches));
        }
    }
    return GS_OK;
}
