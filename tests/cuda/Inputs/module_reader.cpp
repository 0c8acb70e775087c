#include "module_reader.hpp"

#include <elf.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <span>
#include <sstream>

namespace driver_double {
namespace {

/// From ".visible .global .align 8 .u64 name[2] = {1, generic(other)};".
void read_variable(std::string line, ModuleFacts& module) {
  std::ranges::replace_if(line, [](char each) { return std::strchr("[]{},;", each) != nullptr; }, ' ');
  std::istringstream words(line.substr(line.find(".align")));
  std::string skipped, type, name, word;
  words >> skipped >> skipped >> type >> name >> word;
  const std::size_t width = std::stoul(type.substr(2)) / 8;
  const std::size_t count = word.empty() || word == "=" ? 1 : std::stoul(word);
  std::string bytes;
  while (words >> word) {
    if (word == "=") continue;
    const bool is_float = word.starts_with("0d") || word.starts_with("0f");
    const unsigned long long value = std::strtoull(word.c_str() + (is_float ? 2 : 0), nullptr, is_float ? 16 : 10);
    bytes.append(reinterpret_cast<const char*>(&value), width);
  }
  bytes.resize(count * width);
  module.variables[name] = bytes;
}

}  // namespace

ModuleFacts read_ptx(const std::string& ptx) {
  ModuleFacts module;
  KernelFacts* kernel = nullptr;
  std::istringstream lines(ptx);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t entry = line.find(".entry ");
    if (entry != std::string::npos) kernel = &module.kernels[line.substr(entry + 7, line.find('(') - entry - 7)];
    if (line.starts_with(".target sm_")) module.capability = std::stoi(line.substr(11));
    if (line.starts_with('.') && line.find(".global .align") != std::string::npos) read_variable(line, module);
    if (line == "{") kernel = nullptr;
    if (kernel != nullptr && line.starts_with("\t.param")) ++kernel->parameters;
    if (kernel != nullptr && line.starts_with(".maxntid")) kernel->max_threads = std::stoi(line.substr(8));
  }
  return module;
}

ModuleFacts read_cubin(const char* cubin) {
  ModuleFacts module;
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(cubin);
  const std::span sections(reinterpret_cast<const Elf64_Shdr*>(cubin + header->e_shoff), header->e_shnum);
  const Elf64_Shdr& table = *std::ranges::find(sections, SHT_SYMTAB, &Elf64_Shdr::sh_type);
  for (const Elf64_Sym& symbol :
       std::span(reinterpret_cast<const Elf64_Sym*>(cubin + table.sh_offset), table.sh_size / sizeof(Elf64_Sym))) {
    const char* name = cubin + sections[table.sh_link].sh_offset + symbol.st_name;
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) module.kernels[name] = {};
    if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx == SHN_UNDEF) continue;
    const Elf64_Shdr& section = sections[symbol.st_shndx];
    module.variables[name] = section.sh_type == SHT_NOBITS
                                 ? std::string(symbol.st_size, 0)
                                 : std::string(cubin + section.sh_offset + symbol.st_value, symbol.st_size);
  }
  return module;
}

}  // namespace driver_double
