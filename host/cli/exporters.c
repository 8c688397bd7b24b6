#include "cli/exporters.h"

#include <string.h>

extern const struct exporter exporter_gmon;
extern const struct exporter exporter_pprof;
extern const struct exporter exporter_folded;
extern const struct exporter exporter_callgrind;
extern const struct exporter exporter_csv;
extern const struct exporter exporter_html;
extern const struct exporter exporter_trace;
extern const struct exporter exporter_llvm_profile;

static const struct exporter *const exporters[] = {
    &exporter_gmon, &exporter_pprof, &exporter_folded, &exporter_callgrind,
    &exporter_csv,  &exporter_html,  &exporter_trace,  &exporter_llvm_profile,
};

const struct exporter *exporter_at(size_t index)
{
    return index < ARRAY_COUNT(exporters) ? exporters[index] : NULL;
}

static bool ends_with(const char *text, const char *ending)
{
    return strlen(text) >= strlen(ending) &&
           strcmp(text + strlen(text) - strlen(ending), ending) == 0;
}

const struct exporter *exporter_for_path(const char *path)
{
    for (size_t i = 0; i < ARRAY_COUNT(exporters); i++) {
        for (size_t j = 0; j < ARRAY_COUNT(exporters[i]->endings); j++) {
            if (exporters[i]->endings[j] && ends_with(path, exporters[i]->endings[j]))
                return exporters[i];
        }
    }
    return NULL;
}
