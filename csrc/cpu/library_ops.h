/* The CPU's library ops. */
#pragma once

#include "backend/backend.h"

gs_status gs_cpu_perform(gs_device *device, const gs_library_op_task *task, const gs_call *call,
                         gs_launch_list *launches);
gs_status gs_cpu_scan(const gs_library_op_task *task, const gs_call *call);
