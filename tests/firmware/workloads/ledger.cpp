// A C++ program: containers, templates, virtual calls, lambdas, recursion and exceptions.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#ifndef ROUNDS
#define ROUNDS 10
#endif

// Each use of one throws an exception.
#ifndef UNKNOWN_ACCOUNTS
#define UNKNOWN_ACCOUNTS 1
#endif

namespace ledger
{

using Accounts = std::map<std::string, int>;

struct Formula {
    virtual ~Formula() = default;
    virtual int evaluate(const Accounts &accounts) const = 0;
};

struct Balance : Formula {
    std::string name;

    int evaluate(const Accounts &accounts) const override
    {
        auto found = accounts.find(name);
        if (found == accounts.end())
            throw std::out_of_range("no account " + name);
        return found->second;
    }
};

struct Combination : Formula {
    std::unique_ptr<Formula> left, right;
    std::function<int(int, int)> combine;

    int evaluate(const Accounts &accounts) const override
    {
        return combine(left->evaluate(accounts), right->evaluate(accounts)) % 10007;
    }
};

static unsigned random(unsigned limit)
{
    static unsigned seed = 1;
    seed = seed * 1664525 + 1013904223;
    return (seed >> 8) % limit;
}

static std::string account_name(unsigned number)
{
    return "customer-account-" + std::to_string(number);
}

__attribute__((noinline)) std::unique_ptr<Formula> make_formula(int depth)
{
    if (depth == 0) {
        auto balance = std::make_unique<Balance>();
        balance->name = account_name(random(100 + UNKNOWN_ACCOUNTS));
        return balance;
    }
    auto combination = std::make_unique<Combination>();
    combination->left = make_formula(depth - 1);
    combination->right = make_formula(depth - 1);
    if (random(2))
        combination->combine = [](int a, int b) { return a + b; };
    else
        combination->combine = [depth](int a, int b) { return std::max(a, b) * depth; };
    return combination;
}

__attribute__((noinline)) int median(std::vector<int> values)
{
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

__attribute__((noinline)) int audit(const Accounts &accounts, int &refused)
{
    std::vector<int> results;
    for (int i = 0; i < 40; i++) {
        try {
            results.push_back(make_formula(4)->evaluate(accounts));
        } catch (const std::out_of_range &) {
            refused++;
        }
    }
    return median(results);
}

} // namespace ledger

int main()
{
    int checksum = 0;
    int refused = 0;
    for (int round = 0; round < ROUNDS; round++) {
        ledger::Accounts accounts;
        for (unsigned number = 0; number < 100; number++)
            accounts[ledger::account_name(number)] = static_cast<int>(ledger::random(1000));
        checksum += ledger::audit(accounts, refused);
    }
    std::printf("%d rounds, %d refused, checksum %d\n", ROUNDS, refused, checksum);
}
