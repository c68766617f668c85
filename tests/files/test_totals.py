import pytest

from tests.saved_tables import NAMES, ROWS, as_csv, as_xlsx, cells

pytestmark = pytest.mark.filterwarnings("ignore:.*left out")


@pytest.mark.parametrize("label", ["Total", "", "All towns"])
def test_a_total_row(read, label):
    sums = [round(sum(row[at] or 0 for row in ROWS), 2) for at in (1, 2, 3)]
    content = as_csv([*cells(ROWS), [label, *sums, "", "", "", ""]])
    with pytest.raises(ValueError, match=r"line 242: the last row seems to total.*--skip-lines 242"):
        read(content, "income")
    assert len(read(content, "income", skip_lines=[242])["income"]) == 240


def test_a_last_row_that_only_resembles_a_total(read):
    assert len(read("firm,x\nShell,5\nEni,9\nBP,4\nTotal,7\n")["x"]) == 4
    assert len(read("x,y\n1,a\n1,b\n1,a\n3,b\n")["x"]) == 4


@pytest.mark.parametrize(("save", "word"), [(as_csv, "line"), (as_xlsx, "row")])
def test_a_units_row(read, save, word):
    content = save([NAMES, ["", "EUR", "", "", "", "", "", ""], *cells(ROWS)[1:]])
    with pytest.raises(ValueError, match=f"{word} 2: column 'income' holds numbers, but this cell is 'EUR'"):
        read(content, "left")
    assert read(content, "left", skip_lines=[2])["income"] == [row[1] for row in ROWS]
