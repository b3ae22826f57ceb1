"""A real `elbowroom ui`, and requests to it."""

import http.client
import json
from urllib.parse import urlencode, urlsplit

from support.repos import started


class Served:
    def __init__(self, folder):
        self.process = started("ui", "0", cwd=folder)
        self.url = self.process.stdout.readline().decode().split()[-1]
        self.port = urlsplit(self.url).port
        self.token = self.url.partition("token=")[2]
        self.bearer = {"Authorization": f"Bearer {self.token}"}

    def request(self, path, headers, body=None):
        """Returns the status, the headers and the body."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        try:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            return response.status, response.headers, response.read()
        finally:
            connection.close()

    def answer(self, route, fields=None, /, **parameters):
        body = fields and json.dumps(fields)
        path = f"/api/{route}?{urlencode(parameters)}"
        return json.loads(self.request(path, self.bearer, body)[2])

    def data(self, route, fields=None, /, **parameters):
        answer = self.answer(route, fields, **parameters)
        assert answer["success"] is True, answer
        return answer["data"]

    def stop(self):
        self.process.terminate()
        self.process.stdout.close()
        self.process.wait()
