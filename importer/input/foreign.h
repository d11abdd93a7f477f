/* Files that people take for traces and that we do not read, so that a refusal can say what each is and what to do. */
#pragma once

#include "base/str.h"

enum foreign_content {
    FOREIGN_OTHER,
    FOREIGN_RECORDING, /* To skip it in an archive is to lose data. */
};

struct foreign_kind {
    const char *name; /* As in "it is a SQLite database". */
    const char *advice;
    enum foreign_content content;
};

/* What a file that starts so certainly is, or NULL. */
const struct foreign_kind *foreign_identify(struct str head);

/* Whether these bytes have no control characters but those of ordinary text. */
bool foreign_is_text(struct str head);
