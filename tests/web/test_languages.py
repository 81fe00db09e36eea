"""The app in Chinese: chosen by the browser or by the user, with no English left but names and details."""

import re

import pytest
from playwright.sync_api import expect

from tests.web.group import PHONE, running_group
from tests.web.helpers import card, photo
from tests.web.moderating import button, expect_message, open_case
from tests.web.screens import answer, entry

pytestmark = pytest.mark.tables("memory")

# Everything that is read out or shown, other than users' own text, the server's details and the keys' names.
WORDING = """() => {
    const page = document.body.cloneNode(true);
    const quoted = "bdi:not(figcaption *), kbd, code, pre, [lang=en], .toast";
    page.querySelectorAll(quoted).forEach((each) => each.remove());
    const labels = [...page.querySelectorAll("*")].flatMap((each) =>
        ["aria-label", "placeholder", "alt"].map((name) => each.getAttribute(name)));
    const texts = document.createTreeWalker(page, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) labels.push(texts.currentNode.data);
    return labels.join(" ");
}"""
NAMES = re.compile(
    r"Airlock|Markdown|Office|PDF|ZIP|ID|SHA|[kMG]B|BLOCKED_WORDS|\.jpg"
    r"|Member|Moderator|Hiking( leader)?|Book club"
)


def expect_only_chinese(page):
    assert re.findall(r"[A-Za-z]{2,}", NAMES.sub("", page.evaluate(WORDING))) == []
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]


def test_every_screen_follows_the_browser_until_the_user_chooses(start_app, storage, open_page):
    with running_group(start_app, storage, open_page) as group:
        group.moderator.set_policy("hiking", reject_severity={"violence": 4}, max_bytes=1024**2)
        group.post(photo("山.jpg"))
        group.post(card(4, "卡.png"))
        group.post(card(4, "书.png"), "book-club")
        page = open_page(f"{group.web_url}/?user=member-a", locale="zh-CN", **PHONE)
        expect(page.locator("html")).to_have_attribute("lang", "zh-CN")
        expect(entry(page, "我的上传", "卡.png")).to_contain_text(
            "根据本群组的规则：对暴力内容的审核更严格。"
        )
        page.set_input_files("input[type=file]", {**photo("空.jpg"), "buffer": b""})
        expect(entry(page, "我的上传", "空.jpg")).to_contain_text("不能上传空文件。")
        entry(page, "群组文件", "山.jpg").tap()
        button(page.get_by_role("dialog"), "转发").tap()
        expect_only_chinese(page)

        page.goto(f"{group.web_url}/?user=moderator#import")
        page.get_by_label("Markdown").fill("![](图.png) ![](https://example.test/a.png)")
        expect_only_chinese(page)
        page.get_by_role("button", name="导入", exact=True).tap()
        expect(page.get_by_text("2 个已跳过")).to_be_visible()
        expect_only_chinese(page)

        page.get_by_role("link", name="审核").tap()
        entry(page, "待审核", "书.png").tap()
        expect(open_case(page).get_by_label("机审结果")).to_contain_text(
            "涉嫌暴力内容。共 1 处内容，已检测 1 处。"
        )
        expect_only_chinese(page)
        page.keyboard.type("b1")
        expect(page.get_by_label("待确认的操作")).to_contain_text("原因：垃圾广告。")
        expect_only_chinese(page)
        page.keyboard.press("Control+Enter")
        expect_message(page, "已将 书.png 加入黑名单。")
        for tab, content in {
            "已驳回": "处理记录",
            "黑名单": "移出黑名单",
            "敏感词": "保存敏感词",
            "群组规则": "保存规则",
        }.items():
            button(page.get_by_label("审核导航"), tab).tap()
            expect(page.get_by_text(content).first).to_be_visible()
            expect_only_chinese(page)

        page.get_by_label("所有文件先审后发").check()
        button(page, "保存规则").tap()
        button(page, "查看这些文件").tap()
        button(page, "山.jpg").tap()
        button(open_case(page), "Member A").tap()
        button(page, "封禁并下架全部文件…").tap()
        button(page.get_by_role("dialog"), "诈骗").tap()
        expect_only_chinese(page)
        answer(page, "封禁并下架全部文件")
        button(page, "开启保全…").tap()
        answer(page, "开启保全", "第七号")
        expect(entry(page, "批量下架记录", "诈骗")).to_contain_text("已下架")
        expect_only_chinese(page)

        button(page.get_by_label("审核导航"), "群组规则").tap()
        page.get_by_label("单个文件大小上限").fill("9000")
        button(page, "保存规则").tap()
        page.get_by_label("语言").select_option(label="English")
        expect(page.get_by_role("alert")).to_contain_text("The largest file must be")
        expect(page.get_by_label("Largest file")).to_have_value("9000")
        page.reload()
        expect(page.get_by_role("heading", level=1)).to_have_text("Review")
        expect(page.locator("html")).to_have_attribute("lang", "en")
