"""Headless Chromium, driven through the WebDriver protocol of chromedriver."""
import base64
import http.client
import json
import os
import re
import subprocess

import optional

ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--hide-scrollbars",
         "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1280,1000"]


class Browser:
    def __init__(self):
        optional.need("chromedriver")
        self.driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True)
        self.session = "/session"
        try:
            self.port = next(int(found[1]) for line in self.driver.stdout
                             if (found := re.search(r"successfully on port (\d+)", line)))
            # Chromium refuses to start its sandbox as root.
            wanted = {"goog:chromeOptions": {"args": FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)},
                      "goog:loggingPrefs": {"browser": "ALL"}}
            self.session += "/" + self.call("", capabilities={"alwaysMatch": wanted})["sessionId"]
        except BaseException:
            self.driver.terminate()
            raise

    def call(self, path, method="POST", **body):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)
        connection.request(method, self.session + path, json.dumps(body) if method == "POST" else None)
        response = connection.getresponse()
        value = json.load(response)["value"]
        connection.close()
        if response.status != 200:
            raise AssertionError(value["message"])
        return value

    def close(self):
        try:
            self.call("", "DELETE")
        finally:
            self.driver.terminate()
            self.driver.communicate()

    def devtools(self, command, **parameters):
        return self.call("/goog/cdp/execute", cmd=command, params=parameters)

    def open(self, path, scheme="light"):
        self.devtools("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.call("/url", url=path.as_uri())

    def evaluate(self, expression, *arguments):
        return self.call("/execute/sync", script=f"return {expression}", args=arguments)

    def texts(self, selector):
        return self.evaluate("[...document.querySelectorAll(arguments[0])].map(node => node.textContent)", selector)

    def find(self, selector, text=None):
        element = self.evaluate("[...document.querySelectorAll(arguments[0])]"
                                ".find(node => arguments[1] === null || node.textContent === arguments[1])",
                                selector, text)
        if not element:
            raise AssertionError(f"no {selector} with the text {text!r}")
        self.evaluate("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def click(self, selector, text=None):
        self.call(f"/element/{self.find(selector, text)[ELEMENT]}/click")

    def type(self, selector, text):
        self.call(f"/element/{self.find(selector)[ELEMENT]}/value", text=text)

    def hover(self, selector, text=None):
        move = {"type": "pointerMove", "origin": self.find(selector, text), "x": 0, "y": 0}
        self.call("/actions", actions=[{"type": "pointer", "id": "mouse", "actions": [move]}])

    def complaints(self):
        """What the console showed since the last call: script errors, and anything that the page tried to load."""
        return [entry["message"] for entry in self.call("/se/log", type="browser")]

    def screenshot(self, top, height):
        clip = {"x": 0, "y": top, "width": self.evaluate("innerWidth"), "height": height, "scale": 1}
        return base64.b64decode(self.devtools("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"])
