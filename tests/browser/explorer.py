"""An explorer on the site, used by its labels and with the keyboard, as a reader would use it."""

import re


class OnThePage:
    def __init__(self, page, address, lesson):
        page.goto(f"{address}/notebooks/{lesson}.html")
        self.page, self.box = page, page.locator(".explorer")
        self.box.scroll_into_view_if_needed()
        self.wait()

    def wait(self):
        self.page.locator(".explorer[aria-busy=false]").wait_for()
        return self

    def control(self, label):
        return self.box.get_by_label(label, exact=True)

    def options(self, label):
        """Of a slider, as it reads them out."""
        slider, found = self.control(label), []
        slider.press("Home")
        while (value := slider.get_attribute("aria-valuetext")) not in found:
            found.append(value)
            slider.press("ArrowRight")
        return found

    def set(self, label, value):
        control = self.control(label)
        kind = control.get_attribute("type")
        if kind == "checkbox":
            control.set_checked(value)
        elif kind == "range" and control.get_attribute("step") == "1":
            control.fill(str(self.options(label).index(str(value))))
        elif kind:
            control.fill(str(value))
        else:
            [option] = [
                o for o in control.locator("option").all_inner_texts() if o.split(": ")[-1] == value
            ]
            control.select_option(label=option)
        return self.wait()

    def press(self, button):
        self.box.get_by_role("button", name=button, exact=True).click()
        return self.wait()

    @property
    def caption(self):
        return self.box.get_by_role("status").inner_text()

    def number(self, after):
        return float(re.search(rf"{after} (-?[\d,]*\.?\d+)", self.caption)[1].replace(",", ""))

    @property
    def picture(self):
        """The bytes of the stored frame that it shows."""
        return self.page.request.get(self.box.locator("img").get_attribute("src")).body()

    def texts(self, selector):
        return self.box.locator(selector).all_inner_texts()

    @property
    def rankings(self):
        """Under each heading, its bars as (number, word)."""
        lists = (text.split("\n") for text in self.texts(".ranking"))
        return {name: [tuple(bar.split(" ")) for bar in bars] for name, *bars in lists}
