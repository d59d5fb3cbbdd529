/* The CPU's routines. */
#pragma once

#include "backend/backend.h"

gs_status gs_cpu_perform(gs_device *device, const gs_routine_task *task, const gs_call *call,
                         gs_launch_list *launches);
gs_status gs_cpu_scan(const gs_routine_task *task, const gs_call *call);
