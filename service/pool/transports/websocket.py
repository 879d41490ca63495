"""Events over a WebSocket, be it the Golem's or a relay's."""

from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode

from golem.view import Transport
from service.pool.client_messages import PONG, ClientMessages
from service.pool.dial import MAX_SOCKET_BYTES
from service.pool.transports.stream import StreamEnded

# No document defines close codes; these are the customary ones for a token that is no longer good.
_REFUSING_CODES = frozenset({3000, 3003, 4001, 4003, 4401, 4403})
_PAYMENT_CODE = 4402


class SocketStream:
    def __init__(self, socket: ClientConnection, transport: Transport) -> None:
        self.transport = transport
        self._socket = socket
        self._messages = ClientMessages(socket)
        self._heard = False

    @property
    def latency(self) -> float:
        return self._socket.latency

    async def subscribe(self) -> None:
        await self.say(self._messages.subscribe())

    async def resume(self, sequence: int) -> None:
        await self.say(self._messages.resume(sequence))

    async def receive(self) -> bytes:
        try:
            # As bytes: the library would close the link over bad UTF-8.
            message = await self._socket.recv(decode=False)
        except ConnectionClosed as closed:
            raise self._explain(closed) from None
        self._heard = True
        return message

    async def answer_greeting(self) -> None:
        if not self._messages.greeted:
            self._messages.greeted = True
            await self.subscribe()

    async def answer_ping(self) -> None:
        await self.say(PONG)

    async def measure(self) -> None:
        try:
            await self._socket.ping()
        except ConnectionClosed as closed:
            raise self._explain(closed) from None

    def note_request(self, seconds: float) -> None:
        """Do nothing: a WebSocket's pings are the better measure."""

    def abort(self) -> None:
        self._socket.transport.abort()

    async def say(self, line: str) -> None:
        try:
            await self._socket.send(line)
        except ConnectionClosed as closed:
            raise self._explain(closed) from None

    def _explain(self, closed: ConnectionClosed) -> StreamEnded:
        if closed.sent is not None and closed.sent.code == CloseCode.MESSAGE_TOO_BIG:
            return StreamEnded(f"it sent a message of over {MAX_SOCKET_BYTES // 2**20} MB", too_big=True)
        if closed.rcvd is None:
            unanswered = closed.sent is not None and closed.sent.code == CloseCode.INTERNAL_ERROR
            return StreamEnded("it stopped answering pings" if unanswered else "the connection was lost")
        code = closed.rcvd.code
        if code == _PAYMENT_CODE:
            return StreamEnded(
                f"it asks for payment (close code {code}), which Bardo never makes", refused=True
            )
        if code in _REFUSING_CODES or (code == CloseCode.POLICY_VIOLATION and not self._heard):
            return StreamEnded(f"it rejected the token (close code {code}); store a valid one", refused=True)
        return StreamEnded(f"it closed the connection (code {code})")
