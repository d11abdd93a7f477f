#include "model/summaries/label_tree.h"
#include "support/test.h"

static void assert_numbered(const struct label_tree *tree, uint32_t node, uint32_t number, uint32_t size)
{
    assert_int_equal(tree->nodes.items[node].number, number);
    assert_int_equal(tree->nodes.items[node].size, size);
}

static void numbers_go_depth_first_in_order_of_label(void **state UNUSED)
{
    struct label_tree tree = {0};
    uint32_t late = label_tree_child(&tree, TREE_TOP, 2);
    uint32_t early = label_tree_child(&tree, TREE_TOP, 1);
    uint32_t second = label_tree_child(&tree, early, 2);
    uint32_t first = label_tree_child(&tree, early, 0);
    uint32_t inner = label_tree_child(&tree, first, 1);
    assert_int_equal(label_tree_child(&tree, early, 2), second);

    label_tree_number(&tree, 3);
    assert_numbered(&tree, early, 0, 4);
    assert_numbered(&tree, first, 1, 2);
    assert_numbered(&tree, inner, 2, 1);
    assert_numbered(&tree, second, 3, 1);
    assert_numbered(&tree, late, 4, 1);
    label_tree_free(&tree);
}

static void a_chain_may_be_deeper_than_the_call_stack(void **state UNUSED)
{
    enum { DEPTH = 500000 };
    struct label_tree tree = {0};
    uint32_t node = TREE_TOP;
    for (size_t i = 0; i < DEPTH; i++)
        node = label_tree_child(&tree, node, 0);
    label_tree_number(&tree, 1);
    assert_numbered(&tree, 0, 0, DEPTH);
    assert_numbered(&tree, node, DEPTH - 1, 1);
    label_tree_free(&tree);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_go_depth_first_in_order_of_label),
        cmocka_unit_test(a_chain_may_be_deeper_than_the_call_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
