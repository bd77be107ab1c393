#include "src/questions/shared/inner/view.h"

#include "src/questions/shared/inner/state.h"

void inner_heading_view(Document *doc, const json_t *record)
{
    const char *culprit =
        json_get_text_or(record, "inner_culprit", json_get_text(record, "culprit"));
    bool is_on_parent = g_strcmp0(json_get_text(record, "base"), culprit) != 0;
    doc_heading(doc, INK_BOLD, "Inside the submodule {%s}, moved from {%s} to {%s}%s:",
                json_get_text_or(record, "path", ""),
                point_label(json_get_text(record, "old")).text,
                point_label(json_get_text(record, "new")).text,
                is_on_parent ? ", without the culprit's other changes" : "");
    if (!json_object_get(record, "map"))
        doc_line(doc, INK_WARN, "It cannot be searched: %s.",
                 json_get_text_or(record, "problem", ""));
}

void inner_commit_view(Document *doc, const Map *map, size_t point)
{
    doc_line(doc, INK_BOLD, "  %s", map->points[point].subject);
    if (inner_is_dropped(map, point))
        doc_line(doc, INK_PLAIN, "The move takes this commit away.");
}

void inner_other_change_view(Document *doc, const char *id, const char *before, const char *after)
{
    doc_line(doc, INK_WARN,
             "Undecided: {%s} makes a change from %s to %s, which is unlike the culprit's. The "
             "files around the submodule may not fit all of its commits.",
             point_label(id).text, before, after);
}
