// The messages that ranks send each other during a scan.
#pragma once

enum { TAG_HELPER_DONE = 100, TAG_BLOCK, TAG_NOTE, TAG_BUFFERS };
