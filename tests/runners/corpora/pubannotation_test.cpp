#include <boost/algorithm/string/replace.hpp>

#include "tests/runners/corpora/reading.h"

namespace ablate::testing {
namespace {

class PubAnnotation : public Readers {
 protected:
  PubAnnotation() {
    request.fields = {"gene", "change", "disease"};
    scratch.write("texts/a.json", R"({"sourceid": "7", "text": " β: VEL1 ails",
      "denotations": [{"span": {"begin": 9, "end": 13}, "obj": "Disease"},
                      {"span": {"begin": 4, "end": 8}, "obj": "Gene"}]})");
    scratch.write("texts/b.json", R"({"sourceid": 8, "text": "No."})");
  }

  std::string with_table(const std::string& content) {
    request.table = scratch.write("table.csv", content);
    return read_path("pubannotation", "texts");
  }

  /// `strings` are the shared ones.
  std::string with_workbook(const std::vector<std::string>& sheets,
                            const std::vector<std::string>& strings) {
    Cases files;
    for (const auto& sheet : sheets) {
      files.emplace_back(
          "xl/worksheets/sheet" + std::to_string(files.size() + 1) + ".xml",
          "<worksheet>" + sheet + "</worksheet>");
    }
    files.emplace_back("xl/styles.xml", R"(<styleSheet>
      <numFmts><numFmt numFmtId="164" formatCode="0;[Red]0"/>
               <numFmt numFmtId="165" formatCode="d\-mmm"/></numFmts>
      <cellXfs><xf numFmtId="164"/><xf numFmtId="16"/><xf numFmtId="165"/>
      </cellXfs></styleSheet>)");
    std::string shared;
    for (const auto& one : strings) shared += "<si>" + one + "</si>";
    files.emplace_back("xl/sharedStrings.xml", "<sst>" + shared + "</sst>");
    write_zip("table.xlsx", files);
    request.table = scratch / "table.xlsx";
    return read_path("pubannotation", "texts");
  }

  const std::string expected =
      "<7> β: VEL1 ails [VEL1/Gene/] [ails/Disease/] 'VEL1 'LOF 'a, \"b\"<8> "
      "No.";
};

TEST_F(PubAnnotation, HowTheTableWasSavedDoesNotMatter) {
  for (const char* table : {
           "PMID,GENE,FUNCTION,DISEASE\n7,VEL1,LOF,\"a, \"\"b\"\"\"",
           "７\tVEL1\tLOF\ta, \"b\"\n",
           "\xEF\xBB\xBFsep=;\r\nid;gene;x;disease\r\n7;VEL1;LOF;a, \"b\"\r\n",
           "Triples;;;;\n;;;;\n;PMID;Gene;F;D\n;7.0; VEL1 ;LOF;a,\u00A0\"b\"\n",
           "A,v2,1,x\nPMID,Disease,Change,Gene\n7,\"a, \"\"b\"\"\",LOF,VEL1",
           "Disease,note,Change,Gene,ID\n \"a,\n\"\"b\"\"\",,LOF,VEL1,7,,\n",
       }) {
    EXPECT_EQ(with_table(table), expected) << table;
    EXPECT_TRUE(notes.empty()) << table;
  }
  EXPECT_EQ(corpus_files("pubannotation", request).size(), 3);
}

TEST_F(PubAnnotation, AWorkbookGivesTheSame) {
  const std::vector<std::string> strings{
      "<t>VEL1</t><rPh><t>reading</t></rPh>", "<t>LOF</t>",
      "<r><t>a,</t></r><r><t> </t></r><r><t>\"b\"_x000D_</t></r>"};
  const auto sheet = [](const std::string& cells) {
    return "<sheetData><row r='2'><c r='A2'><v>7</v></c>" + cells +
           "<c r='D2' t='s'><v>2</v></c><c r='XFD2'/></row></sheetData>";
  };
  const auto shared =
      sheet("<c r='B2' t='s'><v>0</v></c><c r='C2' t='s'><v>1</v></c>");
  const auto inline_and_computed = sheet(
      "<x:c t='inlineStr'><x:is><x:t>VEL1</x:t></x:is></x:c>"
      "<c t='str'><f>UPPER(\"lof\")</f><v>LOF</v></c>");
  const auto merged =
      "<sheetData><row><c><v>7</v></c></row>" +
      boost::replace_first_copy(shared, "<v>7</v>", "").substr(11) +
      "<mergeCells><mergeCell ref='A1:A2'/></mergeCells>";
  EXPECT_EQ(with_workbook({shared}, strings), expected);
  EXPECT_EQ(with_workbook({"", shared}, strings), expected);
  EXPECT_EQ(with_workbook({inline_and_computed}, strings), expected);
  EXPECT_EQ(with_workbook({merged}, strings), expected);
  for (const auto& one :
       Cases{{"<c s='1'><v>45537</v></c>", ":2: a cell holds a date"},
             {"<c s='2'><v>45537</v></c>", ":2: a cell holds a date"},
             {"<c t='e'><v>#N/A</v></c>", ":2: a cell holds the error #N/A"},
             {"<c t='s'><v>3</v></c>", ":2: the workbook is damaged"}}) {
    EXPECT_THAT(error_of([&] { with_workbook({sheet(one.first)}, strings); }),
                HasSubstr("table.xlsx" + one.second));
  }
  EXPECT_THAT(error_of([&] { with_workbook({shared, shared}, strings); }),
              HasSubstr("table.xlsx: several sheets have content"));
  scratch.write("table.xlsx", "7,VEL1,LOF,a");
  EXPECT_THAT(error_of([&] { read_path("pubannotation", "texts"); }),
              HasSubstr("table.xlsx: it"));
}

TEST_F(PubAnnotation, RowsThatAreLeftOutAreNoted) {
  with_table("8\nid,a,b,c\n7,VEL1,LOF,a\n7,,REG,a\n9,VEL1,LOF,a\n");
  EXPECT_THAT(notes, ::testing::ElementsAre(
                         HasSubstr("2 rows with an empty cell (1, 4)"),
                         HasSubstr("1 row about no document of")));
}

TEST_F(PubAnnotation, AnAmbiguousTableIsRefused) {
  for (const auto& one : Cases{
           {"id,a,b,c,d\n7,1,2,3,4", ":1: cannot tell which columns to read"},
           {"id,gene,gene,x\n7,1,2,3", ":1: two columns are named 'gene'"},
           {"id,a,b,c\n7,1,2,3,4", ":2: the row has more cells than the first"},
           {"id,a,b,c\n7,1,2,\"3\n8,1,2,3", ":2: a quote that opens"},
           {"id,a,b\n7,1,2", ": no row has 4 cells"},
           {"id,a,b,c\n1E+07,1,2,3", ": no complete row has the id of a"}}) {
    EXPECT_THAT(error_of([&] { with_table(one.first); }),
                HasSubstr("table.csv" + one.second));
  }
}

TEST_F(PubAnnotation, ASpanOutsideTheTextIsRefused) {
  expect_refusals("pubannotation",
                  {{R"({"sourceid": 1, "text": "β", "denotations":
                        [{"span": {"begin": 0, "end": 2}, "obj": "Gene"}]})",
                    R"(: the span {"begin":0,"end":2} must be two whole)"}});
}

}  // namespace
}  // namespace ablate::testing
