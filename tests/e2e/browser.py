"""Opens local pages in headless Chromium or Firefox."""
import os
import pathlib
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service as ChromiumService
from selenium.webdriver.common.by import By
from selenium.webdriver.firefox.service import Service as FirefoxService

CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                  "--disable-sync", "--disable-background-networking", "--disable-component-update",
                  "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND",
                  "--no-proxy-server"]
# The first two keep any request from leaving. The rest turn off the services that would make one.
FIREFOX_SETTINGS = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.search.update": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "toolkit.telemetry.enabled": False,
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
}


class Browser:
    driver: webdriver.Remote

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def each(self, selector, expression="it.textContent.trim()"):
        return self.evaluate(
            f"[...document.querySelectorAll(arguments[0])].map(it => {expression})", selector)

    def rows(self, table):
        """The text of each cell of each row that is not filtered out."""
        return self.each(f"#{table} tbody tr:not([hidden])",
                         "[...it.cells].map(cell => cell.textContent.trim())")

    def column(self, table, index=0):
        return [row[index] for row in self.rows(table)]

    def sort(self, table, title):
        index = self.each(f"#{table} thead th").index(title)
        self.find(f"#{table} thead th:nth-child({index + 1}) button").click()

    def press(self, *keys):
        """Returns the element that then has the focus."""
        webdriver.ActionChains(self.driver, duration=0).send_keys(*keys).perform()
        return self.driver.switch_to.active_element


class Chromium(Browser):
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in CHROMIUM_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(service=ChromiumService(shutil.which("chromedriver")),
                                       options=options)

    def open(self, path, width=1280, scripts=True, scheme="light"):
        command = self.driver.execute_cdp_cmd
        command("Emulation.setScriptExecutionDisabled", {"value": not scripts})
        command("Emulation.setEmulatedMedia",
                {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        self.resize(width)
        self.driver.get(pathlib.Path(path).resolve().as_uri())

    def resize(self, width):
        self.driver.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride",
            {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})

    def complaints(self):
        """Script errors, bad attributes and refused requests since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]


class Firefox(Browser):
    """Its window cannot be as narrow as a phone, so the page is in a frame."""

    def __init__(self):
        options = webdriver.FirefoxOptions()
        options.binary_location = shutil.which("firefox-esr")
        for flag in ("-headless", "-width=1400", "-height=1000"):
            options.add_argument(flag)
        for name, value in FIREFOX_SETTINGS.items():
            options.set_preference(name, value)
        # Without the variable, Firefox ignores the setting for its server of remote settings.
        service = FirefoxService(shutil.which("geckodriver"), log_path=os.devnull,
                                 env={**os.environ, "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"})
        self.driver = webdriver.Firefox(service=service, options=options)

    def open(self, path, width=1280):
        page = pathlib.Path(path).resolve()
        frame = page.with_suffix(".frame.html")
        frame.write_text(f"<!DOCTYPE html><body style='margin: 0'><iframe src='{page.as_uri()}' "
                         f"width={width} height=800 style='border: 0'></iframe>")
        self.driver.get(frame.as_uri())
        self.resize(width)

    def resize(self, width):
        self.driver.switch_to.default_content()
        frame = self.find("iframe")
        self.evaluate("arguments[0].width = arguments[1], arguments[0].offsetWidth", frame, width)
        self.driver.switch_to.frame(frame)

    def complaints(self):
        """Its driver gives no access to the console."""
        return []
