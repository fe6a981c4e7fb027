#pragma once

#include <gnuradio/attributes.h>

#ifdef gnuradio_csrd_EXPORTS
#define CSRD_API __GR_ATTR_EXPORT
#else
#define CSRD_API __GR_ATTR_IMPORT
#endif
