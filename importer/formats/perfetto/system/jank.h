/* SurfaceFlinger's verdict on a frame, in the words of the args of its slice. */
#pragma once

#include "formats/perfetto/system/system.pb-c.h"
#include "model/args.h"

/* These add all but the tokens and the layer's name. */
void jank_add_display_args(struct args *args, struct arg_list *list, const System__FrameEvent__Display *frame);
void jank_add_surface_args(struct args *args, struct arg_list *list, const System__FrameEvent__Surface *frame);
