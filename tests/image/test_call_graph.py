from images import prebuilt

from boardless.image.call_graph import CallGraph
from boardless.image.image import load_image

TOP = """
#define KEPT __attribute__((noipa))
volatile int depth;
KEPT void leaf(void) { depth++; }
KEPT void task(void) { if (depth--) task(); leaf(); depth++; }
void (*const table[])(void) = {task};
KEPT void create(void (*const *functions)(void)) { depth = (int)functions; }
"""


def test_a_table_leads_to_a_task_and_only_other_functions_call_it(tmp_path):
    image = load_image(prebuilt(tmp_path, "create(table); depth++;", top=TOP))
    graph = CallGraph(image)
    leaf, task, main = (image.symbols[name].address for name in ("leaf", "task", "main"))
    assert graph.calling([leaf]) == [leaf, task]
    assert (graph.callees[task], graph.callers[task]) == ({leaf}, set())
    assert main in graph.leading_to([leaf])
