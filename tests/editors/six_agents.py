"""A small shop, on which six agents are at work in four worktrees."""

from types import SimpleNamespace

from support.hooked import Hooked
from support.in_process import InProcess

AUTH = """from shop import legacy, sessions, users


def log_in(name, password):
    user = users.find(name)
    if user is None or not legacy.matches(user, password):
        raise PermissionError("wrong name or password")
    return sessions.start(user)
"""
CART = """def total(items):
    return sum(item.price * item.count for item in items)
"""
DISCOUNTED = """CODES = {"WELCOME": 10, "SPRING": 15}


def total(items, code=None):
    due = sum(item.price * item.count for item in items)
    return due - due * CODES.get(code, 0) // 100
"""
PASSWORDS = """import hashlib
import hmac


def verify(user, password):
    given = hashlib.pbkdf2_hmac("sha256", password.encode(), user.salt, 1000)
    return hmac.compare_digest(given, user.password_hash)
"""
FILES = {
    "README.md": "# Shop\n\nEvery price is in cents.\n",
    "shop/auth.py": AUTH,
    "shop/cart.py": CART,
    "shop/legacy.py": "def matches(user, password):\n    return user.password == password\n",
    "shop/orders.py": "def place(cart, user):\n    return Order(cart, user).save()\n",
}
QUESTION = "Should guests get the email too, or only customers with an account?"
MIGRATION = "alembic upgrade head"


def add_the_shop(app):
    for path, text in FILES.items():
        app.write(path, text)
    app.git("rm", "-q", "--ignore-unmatch", "a.txt", "b.txt")
    app.commit("Start the shop")


def stop(agent, message):
    agent.send("stop", last_assistant_message=message, prompt_response=message)


def begin(repo, host, prompt):
    agent = InProcess(repo, host)
    agent.start()
    agent.prompt(prompt)
    return agent


def set_to_work(app, pid_in_terminal):
    """The agent that needs a permission runs as that process."""
    login, discounts, emails = map(app.worktree, ("fix-login", "discounts", "order-emails"))

    migrator = Hooked(app, env={"CLAUDE_PID": str(pid_in_terminal)})
    migrator.start()
    migrator.prompt("Bring the database up to date")
    migrator.shell(MIGRATION)
    migrator.send("PermissionRequest", tool_name="Bash", tool_input={"command": MIGRATION})

    mailer = begin(emails, "gemini", "Send an email for each order")
    stop(mailer, f"There are two kinds of buyer. {QUESTION}")

    hasher = begin(login, "claude", "Stop comparing plain passwords")
    hasher.write("shop/passwords.py", PASSWORDS)
    hasher.edit("shop/auth.py", AUTH.split("\n")[0], "from shop import passwords, sessions, users")
    check = AUTH.split("\n")[5]
    hasher.edit("shop/auth.py", check, check.replace("legacy.matches", "passwords.verify"))
    hasher.run("rm shop/legacy.py")
    hasher.run("git add -A && git commit -qm 'Hash passwords'")
    stop(hasher, "Passwords are now checked against a salted hash.")

    pricer = begin(discounts, "codex", "Add discount codes to the cart")
    pricer.edit("shop/cart.py", CART.rstrip(), DISCOUNTED.rstrip())
    pricer.run("git commit -qam 'Add discount codes'")
    stop(pricer, "The cart takes a code, and WELCOME and SPRING are defined.")
    pricer.prompt("Rename price to cost everywhere")
    pricer.run("sed -i s/price/cost/ shop/cart.py README.md")
    stop(pricer, "Renamed it in two files.")

    designer = begin(emails, "copilot", "Write the template for order emails")
    designer.write("shop/order.txt", "Thank you for your order, {name}.\n")

    reader = begin(app, "claude", "Explain how totals are rounded")
    stop(reader, "They are whole cents, so nothing is rounded.")
    return SimpleNamespace(
        migrator=migrator, mailer=mailer, hasher=hasher, pricer=pricer, designer=designer
    )
