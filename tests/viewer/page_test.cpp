// The .html output, and the page of a published folder.
#include "formats/html/page.hpp"

#include "viewer/in_viewer.hpp"

namespace splatkiln::test {
namespace {

using nlohmann::json;

class Pages : public InShell {
 protected:
  void SetUp() override {
    if (!embedded_viewer()) {
      ASSERT_EQ(std::getenv("SPLATKILN_REQUIRE_VIEWER"), nullptr);
      GTEST_SKIP() << "the build could not fetch the viewer";
    }
    ASSERT_TRUE(succeeds("splatkiln demo demo.ply --splats 20000 -H 0"));
  }

  json data_in(const std::string& page) {
    const std::string html = load(page);
    const size_t start = html.find(page_part::kData) + page_part::kData.size();
    return json::parse(html.substr(start, html.find("</script>", start) - start));
  }

  void copy_viewer_to(const std::string& folder) {
    const Viewer viewer = embedded_viewer().value();
    std::filesystem::create_directories(path(folder));
    save(folder + "/index.html", viewer.page);
    save(folder + "/index.js", viewer.script);
    save(folder + "/index.css", viewer.style);
  }

  Finished publish(const std::string& flags = "") {
    return sh("splatkiln publish demo.ply site --voxel-size 0.2 --voxel-model standard " + flags);
  }
};

TEST_F(Pages, HoldTheSameSogAsAFileWould) {
  // Extras of three lengths end the base64 in each of its three ways.
  for (const char* extras : {"1", "11", "111"}) {
    save("extras.json", extras);
    ASSERT_TRUE(succeeds("splatkiln -w demo.ply -o a.html -o a.sog --sog-extras extras.json"));
    EXPECT_TRUE(data_in("a.html")["contentUrl"] ==
                "data:application/octet-stream;base64," + sh("base64 -w0 a.sog").out);
  }
  EXPECT_THAT(load("a.html"), HasSubstr("Copyright (c) 2011-2026 PlayCanvas"));
  EXPECT_THAT(sh("splatkiln a.html b.ply").err, HasSubstr("HTML page"));
}

TEST_F(Pages, UnbundledHaveTheirFilesBesideThemAndReplaceNone) {
  EXPECT_EQ(sh("splatkiln -w demo.ply 'o/a #1.html' --unbundled; LC_ALL=C ls o").out,
            "a #1.html\na #1.sog\nindex.css\nindex.js\nsettings.json\n");
  EXPECT_EQ(data_in("o/a #1.html")["contentUrl"], "a%20%231.sog");
  EXPECT_THAT(sh("splatkiln demo.ply o/b.html --unbundled").err, HasSubstr("pass -w"));
  EXPECT_THAT(sh("splatkiln batch demo.ply --out b --formats html --unbundled").err,
              HasSubstr("share one settings.json"));
}

TEST_F(Pages, KeepSettingsAsTextAndNameWhatIsWrongInThem) {
  ASSERT_TRUE(succeeds("splatkiln demo.ply a.html"));
  json settings = data_in("a.html")["settings"];
  settings["soundUrl"] = "</script><!-- ./index.js";
  for (const json& good : {settings, json::parse(R"({"camera": {}, "background": {}})")}) {
    save("s.json", good.dump());
    ASSERT_TRUE(succeeds("splatkiln -w demo.ply a.html --viewer-settings s.json"));
    EXPECT_EQ(data_in("a.html")["settings"], good);
  }
  settings["cameras"][0]["initial"]["target"] = {1, 2};
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"{}", "is missing"},
           {"[]", "settings is no object"},
           {"{", "truncated or invalid"},
           {R"({"version": 3})", "is not 2"},
           {R"({"camera": {"startAnim": "none|orbit"}, "background": {}})", "is none of"},
           {settings.dump(), "settings.cameras[0].initial.target doesn't have 3 values"}}) {
    save("s.json", text);
    EXPECT_THAT(sh("splatkiln demo.ply b.html --viewer-settings s.json").err,
                AllOf(HasSubstr("error: s.json: "), HasSubstr(cause)));
  }
  EXPECT_TRUE(succeeds("test ! -e b.html; splatkiln demo.ply b.sog --viewer-settings '{}'"));
}

TEST_F(Pages, TakeTheViewerFromAFolder) {
  copy_viewer_to("package/public");
  save("package/public/index.css", "/* mine */");
  save("package/LICENSE", "its licence -->");
  EXPECT_EQ(publish("--viewer package").status, 0);
  EXPECT_THAT(load("site/supersplat-viewer.css"), StartsWith("/* mine */"));
  EXPECT_THAT(load("site/index.html"), testing::EndsWith("its licence -- >-->\n"));
  EXPECT_THAT(publish("-w --viewer .").err,
              AllOf(HasSubstr("has no index.html"), HasSubstr("npm install")));
}

TEST_F(Pages, ReplaceACopyOfTheViewersButNeverTheUsersOwn) {
  copy_viewer_to("site");
  EXPECT_EQ(publish().status, 0);
  EXPECT_EQ(data_in("site/index.html")["collisionUrl"], "scene.voxel.json");
  EXPECT_THAT(publish("-w").err, HasSubstr("wrote site/index.html"));

  save("site/index.html", "mine");
  const Finished run = publish("-w");
  EXPECT_EQ(run.status, 0);
  EXPECT_THAT(run.err, HasSubstr("\nsite/index.html stays"));
  EXPECT_EQ(load("site/index.html"), "mine");
}

TEST_F(Pages, FollowAFailedTryWithoutOverwrite) {
  for (int tries = 0; tries < 2; ++tries)
    EXPECT_THAT(publish("--min-area 999").err, HasSubstr("not walkable"));
  const std::string picture = load("site/preview.png");
  save("site/preview.png", "with my notes");
  EXPECT_THAT(publish().err, HasSubstr("site/preview.png: the file already exists"));
  save("site/preview.png", picture);
  EXPECT_EQ(publish().status, 0);

  // Here the failed try leaves the earlier scene, which is not to be lost.
  EXPECT_EQ(publish("-w --min-area 999").status, 1);
  EXPECT_THAT(publish().err, HasSubstr("pass -w"));
}

TEST_F(Pages, HaveTheScenesNameOrATitleThatStaysText) {
  EXPECT_EQ(publish().status, 0);
  EXPECT_THAT(load("site/index.html"), HasSubstr("<title>demo</title>"));
  EXPECT_EQ(publish("-w --title '</title> & ./index.js'").status, 0);
  EXPECT_THAT(load("site/index.html"),
              HasSubstr("<title>&#60;/title&#62; &#38; ./index.js</title>"));
  ASSERT_TRUE(succeeds("splatkiln demo.ply hall.html"));
  EXPECT_THAT(load("hall.html"), HasSubstr("<title>hall</title>"));
}

TEST_F(Pages, KeepTheSplatsThatAnEditedPageShows) {
  EXPECT_EQ(publish("--format sog").status, 0);
  ASSERT_TRUE(succeeds("sed -i '/A page by splatkiln/d' site/index.html"));
  EXPECT_THAT(publish("-w").err, HasSubstr("still shows these earlier splats"));
  EXPECT_TRUE(succeeds("splatkiln check site/scene.sog"));
}

TEST_F(Pages, KeepEditedSettingsButMoveTheCamera) {
  EXPECT_EQ(publish().status, 0);
  json edited = json::parse(load("site/settings.json"));
  edited["tonemapping"] = "aces";
  edited["cameras"][0]["initial"]["fov"] = 90;
  save("site/settings.json", edited.dump());
  save("mine.json", edited.dump());
  EXPECT_THAT(publish("-w -t 10,0,0").err, HasSubstr("keeps your changes"));
  const json kept = json::parse(load("site/settings.json"));
  EXPECT_EQ(kept["tonemapping"], "aces");
  EXPECT_EQ(kept["cameras"][0]["initial"]["fov"], 90);
  EXPECT_GT(kept["cameras"][0]["initial"]["position"][0], 5);

  const std::string with_typo = kept.dump() + ",";
  save("site/settings.json", with_typo);
  EXPECT_THAT(publish("-w").err, HasSubstr("saved as site/settings.refused.json"));
  EXPECT_EQ(load("site/settings.refused.json"), with_typo);

  ASSERT_TRUE(succeeds("rm -r site"));
  EXPECT_THAT(publish("--viewer-settings absent.json").err,
              HasSubstr("absent.json: these settings are not used"));
  EXPECT_EQ(publish("-w -t 10,0,0 --viewer-settings mine.json").status, 0);
  EXPECT_EQ(json::parse(load("site/settings.json")), kept);
}

using PagesInViewer = InViewer<Pages>;

TEST_F(PagesInViewer, ShowASceneFarFromTheOriginWithoutAnyOtherFile) {
  ASSERT_TRUE(succeeds("splatkiln demo.ply -t 50,0,50 a.html"));
  const json seen = visit({{"page", "a.html"}});
  EXPECT_GT(seen["colours"], 30);
  EXPECT_THAT(seen["requests"], testing::Each(testing::AnyOf("a.html", "favicon.ico")));
}

TEST_F(PagesInViewer, StartWalkingInARoomThatIsTooSmallForTheViewersButton) {
  ASSERT_TRUE(
      succeeds("splatkiln publish demo.ply -B -5.2,-1,-4.2,-0.5,6,4.2 . --auto -r 0,0,0; test -s "
               "scene.voxel.bin"));
  EXPECT_EQ(visit({{"page", ""}, {"collision", true}})["mode"], "walk");
}

}  // namespace
}  // namespace splatkiln::test
