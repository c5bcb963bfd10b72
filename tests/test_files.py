"""A table gives the same values however it was saved, or a message that names the flag."""

import numpy as np
import pandas as pd
import pytest

from nntests.files.table import Reading, TableFile

CLEAN = """group,size,count,sport
é,1.5,3,None
b,2.25,,Some
é,,1200,None
b,-4.125,7,Often
é,5.5,8,Some
b,6.75,9,Often
"""
EXPECTED = pd.DataFrame(
    {
        "group": pd.Categorical(list("ébébéb")),
        "size": [1.5, 2.25, np.nan, -4.125, 5.5, 6.75],
        "count": [3, np.nan, 1200, 7, 8, 9],
        "sport": pd.Categorical(["None", "Some", "None", "Often", "Some", "Often"]),
    }
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": EUROPEAN,
    "byte-order mark and CRLF": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "title and empty rows": "Survey of 2020,,,\n,,,\n\n" + CLEAN.replace("\nb", "\n,,,\nb"),
    "Excel's separator line": "sep=;\n" + EUROPEAN,
    "note below": CLEAN + "\nSource: our own survey\n",
    "spaces": CLEAN.replace(",", " , "),
    "grouped thousands": CLEAN.replace("1200", '"1,200"'),
    "decomposed accents": CLEAN.replace("é", "e\u0301", 1),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    **{word: CLEAN.replace(",,", f",{word},") for word in ("NA", "n/a", "#N/A", "-", "None")},
}


def read(path, **settled):
    table = TableFile(path, Reading(**settled))
    return table.frame(table.columns).reset_index(drop=True)


def saved(tmp_path, content):
    path = tmp_path / "table.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize("way", SAVED)
def test_text_files_give_the_clean_table(tmp_path, way):
    pd.testing.assert_frame_equal(read(saved(tmp_path, SAVED[way])), EXPECTED)


def test_excel_and_parquet_give_the_clean_table(tmp_path):
    for module in ("python_calamine", "openpyxl", "pyarrow"):
        pytest.importorskip(module)
    EXPECTED.to_parquet(tmp_path / "t.parquet")
    pd.testing.assert_frame_equal(read(tmp_path / "t.parquet"), EXPECTED)
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        EXPECTED.to_excel(book, sheet_name="data", startrow=2, index=False)
        book.sheets["data"]["A1"] = "A title"
        EXPECTED[:3].to_excel(book, sheet_name="other")
    with pytest.raises(ValueError, match="--sheet"):
        read(tmp_path / "t.xlsx")
    pd.testing.assert_frame_equal(read(tmp_path / "t.xlsx", sheet="data"), EXPECTED)


@pytest.mark.parametrize(
    ("content", "flag", "settled"),
    [
        (CLEAN.replace("5.5", "unknown"), "line 6.*--missing", {"missing": ["unknown"]}),
        (CLEAN + "Total,11.875,1227,\n", "--skip-footer 1", {"skip_footer": 1}),
        (CLEAN.replace("b,6", "B,6"), "'B' on line 7.*--categorical", {"categorical": ["group"]}),
        ("a;b\n1,234;x\n2,500;y\n", "--decimal", {"decimal": ","}),
        ("a,b\n01/02/2024,1\n03/04/2024,2\n", "--date-format", {"date_format": "%d/%m/%Y"}),
        ("1,2\n3,4\n5,6\n", "--header-row 0", {"header_row": 0}),
    ],
)
def test_what_is_ambiguous_names_the_flag_that_settles_it(tmp_path, content, flag, settled):
    path = saved(tmp_path, content)
    with pytest.raises(ValueError, match=flag):
        read(path)
    assert len(read(path, **settled)) >= 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,a\n1,2\n3,4\n", "several columns named 'a'"),
        (CLEAN.replace("5.5", "5,5"), "Line 6 .* has 5 cells"),
        (CLEAN.replace("b,2", '"b,2'), "quote"),
        (bytes(range(256)), "not text"),
    ],
)
def test_a_broken_file_gets_its_cause(tmp_path, content, message):
    with pytest.raises(ValueError, match=message):
        read(saved(tmp_path, content))


def test_the_survey_keeps_its_answer_none(real_data):
    survey = read(real_data / "tables" / "survey.csv")
    assert ((survey["Exer"] == "None").sum(), len(survey.dropna())) == (24, 168)
